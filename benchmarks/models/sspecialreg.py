"""The rules of Stata's sspecialreg, written from their description, as a yardstick."""

import numpy as np


def slope(y, special, exog, endog, instruments, trim):
    """The last coefficient, with the sorted-data density and `trim` percent of rows dropped."""

    def table(*columns):
        return np.column_stack([np.ones(len(y)), *(c for c in columns if c is not None)])

    v = special - special.mean()
    s = table(exog, endog, instruments)
    distinct, level = np.unique(v - s @ np.linalg.lstsq(s, v, rcond=None)[0], return_inverse=True)
    t = (y - 1.0 * (v >= 0)) * len(y) * np.gradient(distinct)[level]
    kept = np.abs(t) <= np.percentile(np.abs(t), 100 - trim)
    x, z = table(exog, endog)[kept], table(exog, instruments)[kept]
    return np.linalg.solve(z.T @ x, z.T @ t[kept])[-1]
