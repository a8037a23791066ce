"""What users of other libraries try first gets an error that names the way out."""

import numpy as np
import pandas as pd
import pytest

from knnidw import Population, average

Y = pd.Series(np.arange(20.0), pd.date_range("2024", periods=20, name="time"))


@pytest.mark.parametrize(
    ("y", "options", "way_out"),
    [
        (Y.reset_index(), {"x": "time"}, "Pass the columns themselves"),
        (pd.concat({"a": Y}, names=["site"]), {"by": "site"}, "Pass the columns themselves"),
        (Y, {"every": "15m"}, "like '15min', '1h' or 'MS', not '15m'$"),
        (Y, {"x": Y, "support": Population(Y), "every": "YS"}, "a Population for each year"),
        (Y, {"x": Y, "support": Y}, "Series, with 20 items. Wrap known places in a Population"),
        (Y, {"x": np.c_[Y, Y], "support": np.array([0, 0, 9, 9])}, "reshape total_bounds"),
        (["yes", "no"], {"x": [0, 1]}, "as y == 'yes' does"),
    ],
)
def test_the_error_names_the_way_out(y, options, way_out):
    with pytest.raises((TypeError, ValueError), match=way_out):
        average(y, **options)
