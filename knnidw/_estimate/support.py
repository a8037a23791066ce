"""What every kind of support does, once it is expressed on the axes of x."""

import numpy as np

from .._input import Array, Floats
from .answer import MISSING, OUT_OF_RANGE, SIZE, TOO_FEW_ROWS, VERDICT, Answer
from .sample import Sample


class Support:
    """One or more parts for each group. A kind defines `integrate`, or else `integrate_group`."""

    count = 1  # of parts for each group
    part = 0  # the one that a single result is for
    given: object = None  # that part as the caller gave it, unless its bounds say it all

    def integrate(self, sample: Sample, detail: int) -> Answer:
        """The parts of each group in turn, from rows with nothing missing but a held y."""
        if sample.group_count == 1:
            return self.integrate_group(sample, detail)
        groups = sample.request.progress.steps(sample.group_count)
        answers = [self.integrate_group(sample.group(group), -1)[:2] for group in groups]
        return Answer(*map(np.concatenate, zip(*answers, strict=True)))

    def integrate_group(self, sample: Sample, detail: int) -> Answer:
        raise NotImplementedError

    def part_groups(self, sample: Sample) -> Array:
        """The group of each part."""
        return np.arange(sample.group_count).repeat(self.count)

    def select(self, part: int) -> "Support":
        """The least support that gives this part's result from the rows of its group."""
        return self

    def outline(self) -> list[Floats]:
        """For a plot, on the axes of x: lines of shape (m, 2), or intervals for scalar x."""
        return []

    def answer(self, sample: Sample, detail: int = -1) -> Answer:
        """The answer in the caller's units, with a weight of 0 for a row that is missing."""
        request, missing = sample.request, sample.missing()
        # In a log, a missing y marks the time from which the state is unknown.
        dropped = np.isnan(sample.x[:, 0]) if request.hold else missing
        answer = self.integrate(sample.without(dropped), detail).enlarged(request.unit, sample)
        beyond = ~np.isfinite(answer.table[..., :-1]).all(axis=(1, 2))
        beyond |= (answer.supports[:, SIZE] == 0) & (not request.averaging)
        answer.refuse(beyond & (answer.supports[:, VERDICT] < TOO_FEW_ROWS), OUT_OF_RANGE)
        if request.nan_policy == "propagate":
            answer.refuse(np.isin(self.part_groups(sample), sample.row_groups[missing]), MISSING)
        if answer.weights is None or not dropped.any():
            return answer
        weights = np.zeros(len(missing))
        weights[~dropped] = answer.weights
        return answer._replace(weights=weights)


class Several(Support):
    """Supports that share nothing but the rows."""

    def __init__(self, members: list[Support]) -> None:
        self.members, self.count = members, len(members)

    def integrate(self, sample: Sample, detail: int) -> Answer:
        steps = sample.request.progress.steps(self.count)
        return interleaved([self.members[at].integrate(sample, -1) for at in steps])

    def select(self, part: int) -> Support:
        return self.members[part % self.count]


def interleaved(answers: list[Answer]) -> Answer:
    """The first part of each answer, then the second of each, and so on."""
    table, supports = (np.stack([answer[at] for answer in answers], axis=1) for at in (0, 1))
    return Answer(table.reshape(-1, *table.shape[2:]), supports.reshape(-1, supports.shape[2]))
