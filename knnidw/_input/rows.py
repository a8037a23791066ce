"""Whether arguments pair up row by row."""

from typing import Any

import numpy as np

from .containers import family


def require_same_rows(**arguments: Any) -> None:
    """Checks that the arguments other than None have one length and, if labelled, one index."""
    first, length, labelled, labels = "", 0, "", None
    for name, values in arguments.items():
        if values is None:
            continue
        index = _index(values)
        count = len(values if index is None else index)
        if not first:
            first, length = name, count
        elif count != length:
            raise ValueError(
                f"{first} has {length} rows but {name} has {count}. "
                "Give each one row for each observation; several variables go in columns."
            )
        if labels is None:
            labelled, labels = name, index
        elif not (index is None or index is labels or index.equals(labels)):
            row = np.argmax(np.array(list(map(str, index))) != list(map(str, labels)))
            align = "reindex_like({})" if hasattr(type(values), "dims") else "loc[{}.index]"
            raise ValueError(
                f"{labelled} and {name} have different indexes, first in row {row}. Pair them by "
                f"label with {name}.{align.format(labelled)}, or by position with "
                f"{name}.to_numpy()."
            )


def _index(values: Any) -> Any:
    """The labels of the rows, in pandas or xarray."""
    kind = family(values.__class__)
    if kind in ("pandas.Series", "pandas.DataFrame"):
        return values.index
    return values.indexes.get(values.dims[0]) if kind == "xarray.DataArray" else None
