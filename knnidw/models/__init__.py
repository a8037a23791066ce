"""Special-regressor models for limited dependent variables.

Each needs one regressor V, `special`, that enters the outcome's index linearly, is independent of
the errors given the other variables, and ranges widely. No covariate may be a function of V. They
share these arguments:

exog, endog
    The other regressors: exogenous, and endogenous or mismeasured. The intercept is added.
instruments
    Excluded instruments, at least one for each `endog` column.
data
    A data frame. Any column may then be given by its name, and the outcome as a formula, such as
    "own ~ income + C(region) + [educ ~ near]". Formulas need the extra knnidw[formula].
decreasing
    True if the outcome falls as `special` rises. V is then `-special`.
controls
    Further columns that V depends on, such as squares of covariates. They get no coefficient.
clusters
    A label for each row. Rows with the same label may be dependent.
weights
    Survey weights, in proportion to the number of people that each row stands for.
counts
    The number of identical rows that each row stands for, as in a table of grouped data.
nan_policy
    "raise" refuses missing values, and "omit" leaves out the rows that have any.
density
    The density of V given the covariates, if it is known: its value at each row, or a function
    of `special`. By default it is estimated from nearest neighbours.
k
    The number of neighbours. The default is the square root of the number of rows.
assume_support
    By default a range of V that is too thin raises `IdentificationError`, and one that is only
    doubtful widens the standard errors. True skips both.
"""

from .._errors import IdentificationError
from ._choice import binary_choice, ordered_choice
from ._latent import latent_index
from ._mean_threshold import mean_threshold
from ._result import Fit
from ._selection import selection
from ._table import Table, WaldTest
from ._threshold_estimate import ThresholdEstimate
from ._truncated import truncated_regression

OveridentificationTest = WaldTest

__all__ = [
    "Fit", "IdentificationError", "OveridentificationTest", "Table", "ThresholdEstimate",
    "WaldTest", "binary_choice", "latent_index", "mean_threshold", "ordered_choice", "selection",
    "truncated_regression",
]  # fmt: skip
