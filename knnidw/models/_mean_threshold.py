"""The mean of a threshold from yes/no answers: binary choice with V = -offer."""

from typing import Unpack

import numpy as np

from ._answers import Answers
from ._data import Bounds, Columns, Options, Sample, read, read_bounds
from ._overlap import Wording
from ._prediction import Index
from ._threshold_estimate import ThresholdEstimate
from ._thresholds import fit_threshold
from ._weights import fit_weights

PLACES_IN_STEP = 4
WORDING = Wording(
    "a yes",
    "Make wider offers, bound the threshold with support=(lower, upper)",
    "the offers",
    ("at the highest offers", "at the lowest"),
    "pass 1 - accepted: it must be true where the threshold is at least the offer",
)


def mean_threshold(
    accepted: Columns,
    offer: Columns,
    exog: Columns = None,
    *,
    support: Bounds | None = None,
    discrete: bool = False,
    **options: Unpack[Options],
) -> ThresholdEstimate:
    """Estimate E[W] from `accepted` = 1[W >= offer], where the offer is independent of W.

    Parameters
    ----------
    accepted : array of 0 and 1, or a formula such as "yes ~ income"
        For age at onset or a lethal dose, it is true where the event has not happened yet.
    offer : array
        The bid, age or dose. For a first bid and its follow-up, both arguments have two columns.
    exog : array, optional
        Covariates of W, given which the offer need only be independent.
    support : (lower, upper), optional
        Bounds on W, such as (0, None) for a price.
    discrete : bool
        Assume that every threshold within the offers' range equals one of the offers. The answers
        cannot check this, and the mean is too low if it is false.
    data, clusters, weights, counts, nan_policy, density, k, assume_support
        The `options` that every model takes, which are described in `knnidw.models`.

    Returns
    -------
    ThresholdEstimate
        `value` is the overall mean. `params` is that mean, then the slopes of W in `exog`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> bid = rng.choice([5, 10, 15, 20, 30, 40, 60], 20_000)
    >>> round(mean_threshold(rng.gamma(4, 5, 20_000) >= bid, bid, support=(0, None)).value)
    20
    """
    sample = read(locals() | {"decreasing": True}, _excuse_follow_up)
    paired = len(sample["offer"]) == 2 == len(sample["accepted"])
    if sample["density"] and (paired or discrete):
        raise ValueError("density cannot be given with follow-up bids or discrete=True")
    asked = _with_follow_ups(sample) if paired else sample
    y = asked.one("accepted", yes_no=True).values
    offers = asked.special.values + float(asked.special.origin)
    lower, upper = bounds = read_bounds((None, None) if support is None else support, "support")
    possible = np.where(y == 1, offers <= upper, offers >= lower)
    asked.require(possible, offers, f"no answer may contradict support=({lower:g}, {upper:g})")
    sample = _within_steps(asked, lower) if discrete else asked

    fitted, outcome, n = fit_weights(sample), sample["accepted"][0].values, len(sample.mass)
    unit, shift = fitted.scale.unit, fitted.scale.shift
    limits = (-upper - shift) / unit, (-lower - shift) / unit
    moments = fit_threshold(outcome, fitted, WORDING, limits)
    # The mean of T is that of the fitted values, whose own sampling adds to its error.
    mean = sample.mass @ moments.solution.fitted / n
    moments = moments.extended(sample.mass * (moments.solution.fitted[None] - mean))
    parameters = moments.solution.coefficients(unit, 0)
    parameters.names[0], parameters.values[0] = "mean", mean * unit - shift
    parameters.response[0] = np.eye(len(moments.influence))[[0, -1]].sum(axis=0) / n

    lengths = (fitted.values * sample.mass).reshape(-1, len(y)).sum(axis=0) * unit / n
    groups = np.arange(len(y)) if asked.groups is None else asked.groups
    answers = Answers(offers, y, lengths, asked.rows, groups, bounds, discrete)
    index = Index(sample, parameters.values[1:], outcomes=outcome[None])
    return ThresholdEstimate(answers, parameters, index, moments)


def _excuse_follow_up(sample: Sample) -> None:
    """A row without a follow-up keeps its first answer, as if the first bid were made again."""
    offers, answers = sample["offer"], sample["accepted"]
    if len(offers) == 2 == len(answers) and sample.options["nan_policy"] == "omit":
        missing = np.isnan(offers[1].values + answers[1].values)
        for first, second in offers, answers:
            second.values[missing] = first.values[missing]


def _with_follow_ups(sample: Sample) -> Sample:
    """Three answers for each row: to its two bids, and to the follow-up that it was not asked.

    A yes implies a yes to the lower follow-up, and a no a no to the higher. Unlike the two that
    were made, the three bids are independent of W. The third is borrowed from a row with the
    other answer and the same first bid, or the next.
    """
    (first, second), (answer, later) = sample["offer"], sample["accepted"]
    bid, y, follow_up = first.values, answer.values, second.values + (second.origin - first.origin)
    in_turn = np.where(follow_up == bid, later.values == y, (follow_up > bid) == (y == 1))
    rule = f"{second.name} must be above {first.name} after a yes, and below it after a no"
    sample.require(in_turn, follow_up, rule)
    sample.notes.append(f"The answers to {second.name} are used as follow-ups")
    unasked, order = bid.copy(), np.lexsort([later.values, follow_up, bid])
    for value, nearer in (1, np.minimum), (0, np.maximum):
        rows, donors = order[y[order] == value], order[y[order] != value]
        if len(rows) and len(donors):
            own, theirs = bid[rows], bid[donors]
            match = theirs[theirs.searchsorted(own).clip(max=len(donors) - 1)]
            start, stop = theirs.searchsorted(match), theirs.searchsorted(match, "right")
            turn = (np.arange(len(rows)) * 0.618033988749895 % 1 * (stop - start)).astype(np.intp)
            unasked[rows] = nearer(follow_up[donors[start + turn]], own)
    offers = np.concatenate([bid, follow_up, unasked])
    return sample.copied(3, offer=offers, accepted=np.concatenate([y, later.values, y]))


def _within_steps(sample: Sample, lower: float) -> Sample:
    """If W lies on the levels, an answer holds for every offer down to the level before."""
    offer = sample.one("offer")
    levels, level = np.unique(offer.values, return_inverse=True)
    before = min(max(2 * levels[0] - levels[1], lower - offer.origin), levels[0])
    fractions = (np.arange(PLACES_IN_STEP)[:, None] + 0.5) / PLACES_IN_STEP
    offers = offer.values - fractions * np.diff(levels, prepend=before)[level]
    return sample.copied(PLACES_IN_STEP, offer=offers.ravel())
