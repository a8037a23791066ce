"""Weights for vector x: integrate a local interpolant, share among neighbours, calibrate."""

from __future__ import annotations

from math import isqrt, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _input
from .._dispatch import native
from .calibration import Bumps, Calibration
from .domain import BoxDomain, Domain, RegionDomain
from .emptiness import Emptiness, empty_parts
from .gaps import DESIGN_LEVELS, LARGE_PART, NEGLIGIBLE, design_doubt, is_design, level_count
from .ladder import rungs
from .line import require_levels
from .probes import PARTS
from .sharing import Sharing
from .sites import Interpolation, Sites, neighbour_count
from .support import Region, onto_bounds

if TYPE_CHECKING:
    from collections.abc import Container

    from .._input import Array, Floats
    from .support import Support

COVERING_SITES = 50  # effective ones
FEWEST_PROBES = 64  # among the data; fewer mean that they lie on a line or a plane
FADED = 0.2  # of the mean |y| over the support
FADING_COLUMNS = 3  # in more, tails hold too much of the volume for too few rows


class VectorFit:
    """See `ladder.Fit`."""

    biased: Container[int] = ()

    def __init__(
        self,
        y: Floats,
        x: Floats,
        support: Support,
        origins: list[Any],
        k: int | None,
        averaging: bool,
        workers: int,
    ) -> None:
        _input.require_finite(x, "x")
        _input.require_finite(y, "y")
        self._all_rows = len(x)
        x, inside = _rows_inside(x, support)
        if len(inside) < len(x):
            x, y = x[inside], y[inside]
        self.rows, self._x = len(x), x[:, :2].copy()
        require_levels(min(self.rows, 2), self.rows, True, "x")
        domain = (
            RegionDomain(x, support)
            if isinstance(support, Region)
            else BoxDomain(y, x, support, origins, inside, averaging, workers)
        )
        self.size, self.support = domain.size, domain.support
        self.doubts, self.notes = domain.doubts, domain.notes

        self._sites = sites = Sites(domain.points, workers)
        require_levels(len(sites.points), self.rows, True, "x")
        self._inside, self._order = inside, inside[sites.order]
        self._y, self.units = native.gather_columns(y, sites.order.astype(float))
        among = Interpolation(sites.points, workers)
        onto = Interpolation(sites.points, workers, domain.probes)
        empty = empty_parts(domain, sites.points, among, onto, workers)
        # A large empty part is refused below unless y has died away there, so it counts as zero.
        fades = empty.certain and empty.share > LARGE_PART
        volumes = np.where(empty.probes, 0, domain.volumes) if fades else domain.volumes
        in_bulk = fades or domain.stretched

        sharing = Sharing(sites, among, onto.credit(volumes), workers)
        weights = self._climb(sharing, k, len(volumes), sharpen=not in_bulk)
        typical = sharing.typical * sites.rows
        basis, counts, targets = self._functions(domain, volumes, typical, fades)
        calibration = Calibration(basis, counts, typical)
        calibration.adjust(weights, targets)
        weights /= sites.rows
        self._weights = np.ascontiguousarray(weights[:, sites.of_row])

        means = sites.means(self._y)
        trend, rest = calibration.trend(means)
        self._residuals = self._find_residuals(means, rest, among, in_bulk)
        self.ladders = [
            native.ladder_of(self._weights, *pair)
            for pair in zip(self._y, self._residuals, strict=True)
        ]
        if fades:
            # Sharing flattens any peak of y that the bell misses, as in a second cluster.
            noise = sites.means(self._residuals**2) @ sharing.typical
            self.biased = np.flatnonzero(rest**2 @ typical > 2 * noise).tolist()
        self.doubts += domain.size_doubts(trend)
        if len(sites.points) < self.rows and not in_bulk:
            self._doubt_sites(means, rest, among, weights[-1] * sites.rows)
        self._doubt_levels(domain.probes, means, rest)
        self._doubt_probes(domain.parts, volumes, means if in_bulk else rest, among, onto)
        if empty.suspect.any():
            unsure = volumes[empty.suspect]
            sums = means[:, onto.neighbours[empty.suspect, 0]] @ unsure
            self.doubts.append((float(unsure.sum()), sums.tolist()))
        if empty.share:
            self._judge(empty, domain, onto.neighbours[empty.probes, 0], means, rest, averaging)

    def _functions(
        self, domain: Domain, volumes: Floats, typical: Floats, fades: bool
    ) -> tuple[Floats, list[int], Floats]:
        """What the weights must integrate exactly: values at the sites, degrees, integrals."""
        points, polynomials = self._sites.points, domain.polynomials
        count = polynomials.affordable(len(points), self.rows)
        if not (fades or domain.stretched):
            return polynomials.at(points, count), polynomials.counts, domain.means
        bumps = Bumps(points)
        basis, means = bumps.at(points, count), bumps.at(domain.probes, count) @ volumes
        if fades:
            return basis, bumps.counts, means
        # Polynomials need data all over the support, not a few rows in long tails.
        covered = domain.stated and 1 / (typical @ typical) >= COVERING_SITES
        plain = polynomials.affordable(len(points), self.rows // 2) if covered else 1
        return (
            np.vstack([polynomials.at(points, plain), basis]),
            [plain + each for each in (0, *bumps.counts)],
            np.r_[domain.means[:plain], means],
        )

    def _climb(self, sharing: Sharing, k: int | None, probes: int, sharpen: bool) -> Floats:
        """Sets the rungs, and returns a row of the sites' weights for each."""
        points = self._sites.points
        top = min(neighbour_count(points), isqrt(self.rows))
        self.ks, self.growth = rungs(top, k, 2 / points.shape[1])
        shared = [sharing.at(each, twice=probes < len(points) and each >= top) for each in self.ks]
        if sharpen:
            # The plain cells stay as a rung, so that most of the correction counts as error.
            shared.insert(0, sharing.sharpened())
            self.ks, self.growth = [1, 0, *self.ks[1:]], [0.75, *self.growth]
        return np.array(shared)

    def _find_residuals(
        self, means: Floats, rest: Floats, among: Interpolation, in_bulk: bool
    ) -> Floats:
        """Each row's distance from its site's mean, plus that mean's misfit to the other sites."""
        sites = self._sites
        if isinstance(sites.of_row, slice):
            spread = np.einsum("ij,ij->i", among.coefficients, among.coefficients)
        else:
            spread = native.blend_values(among.coefficients**2, among.neighbours, 1 / sites.rows)
        misfits = (rest - [among.of(each) for each in rest]) / np.sqrt(1 + sites.rows * spread)
        if in_bulk:  # a far site's misfit is the bulk's y, and says nothing of its own noise
            most = 2 * np.hypot(means, means[:, among.neighbours[:, 0]])
            misfits = np.clip(misfits, -most, most)
        return np.ascontiguousarray(self._y - (means - misfits)[:, sites.of_row])

    def _doubt_sites(
        self, means: Floats, rest: Floats, among: Interpolation, shares: Floats
    ) -> None:
        """Repeats average out their own noise, but not an error that the whole site shares.

        It shows as a misfit between the sites beyond what the scatter within them explains.
        """
        sites, squares = self._sites, among.coefficients**2
        repeats = sites.rows - 1
        within = sites.means((self._y - means[:, sites.of_row]) ** 2) / np.maximum(repeats, 1)
        parts = shares**2 * repeats / sites.rows / (1 + squares.sum(axis=1))
        errors = []
        for misfits, noise in zip(rest - [among.of(each) for each in rest], within, strict=True):
            # The variance of a site's mean. A single row's is all in its residual already.
            noise[repeats == 0] = noise @ (sites.rows * repeats) / repeats.sum()
            expected = noise + native.blend_values(squares, among.neighbours, noise)
            excess = parts @ (misfits**2 - expected)
            errors.append(sqrt(excess) if excess > 4 * np.linalg.norm(parts * expected) else 0.0)
        self.doubts.append((0.0, errors))

    def _doubt_levels(self, probes: Floats, means: Floats, rest: Floats) -> None:
        """Across a column with few levels, as between transects, no residual shows the curvature.

        The trend's curvature is integrated exactly, but a fifth as much may hide between levels.
        """
        for column, across in zip(self._sites.points.T, probes.T, strict=True):
            if len(np.unique(column[:: 1 + len(column) // 256])) >= DESIGN_LEVELS:
                continue
            order = column.argsort(kind="stable")
            levels = level_count(column[order])
            if levels > 2 and is_design(levels, len(column)):
                for y in rest, means / 5:
                    self.doubts.append(design_doubt(column[order], y[:, order], np.ptp(across)))

    def _doubt_probes(
        self, parts: Array, volumes: Floats, rest: Floats, among: Interpolation, onto: Interpolation
    ) -> None:
        """The probes' own error, by how their parts differ on a smoothed y less its trend."""
        sums = np.array([
            np.bincount(parts, volumes * onto.of(among.local_mean(each)))
            for each in rest
        ])  # fmt: skip
        # Evenly spread points gain as their number, not as its root.
        errors = (sums - sums.mean(axis=1, keepdims=True)) / sqrt(PARTS - 1)
        self.doubts += [(0.0, error) for error in errors.T.tolist()]

    def _judge(
        self,
        empty: Emptiness,
        domain: Domain,
        nearest: Array,
        means: Floats,
        rest: Floats,
        averaging: bool,
    ) -> None:
        """Refuses an empty part that matters, and doubts one that may."""
        lent = np.bincount(nearest, domain.volumes[empty.probes], means.shape[1]).astype(float)
        if not empty.certain or empty.share <= (LARGE_PART if domain.stated else NEGLIGIBLE):
            guess = np.sqrt(empty.share * (rest**2 @ lent)) / 2 if domain.stated else means @ lent
            self.doubts.append((0.0 if domain.stated else empty.share, guess.tolist()))
            return

        tails = domain.thins if domain.stated else not averaging
        if (
            tails
            and np.count_nonzero(~empty.probes) >= FEWEST_PROBES
            and domain.points.shape[1] <= FADING_COLUMNS
            and self._has_faded(means, lent, noisy=not domain.stated)
        ):
            # In a tail y falls on, so all beyond the last sites is worth about as much as they are.
            own = self._sites.means(np.abs(self._weights[-1:]))[0] * self._sites.rows
            beyond = means @ (np.minimum(lent, own) if domain.thins else lent)
            self.doubts.append((0.0, beyond.tolist()))
            return
        if domain.stated:
            raise ValueError(
                f"at least {empty.share:.0%} of the support holds no data, so E[y|x] is unknown "
                "there. Pass a smaller box, or a knnidw.Region, that the data cover."
            )
        raise ValueError(
            f"the support of x cannot be worked out: at least {empty.share:.0%} of the box around "
            "the data is empty. Pass support=(lower, upper) for a box that the data fill, or a "
            "knnidw.Region for any other shape."
        )

    def _has_faded(self, means: Floats, lent: Floats, noisy: bool) -> bool:
        """Whether y is small, or if `noisy` small but for noise, at sites with shares `lent`."""
        small = FADED * np.array([ladder[-1]["mass"] for ladder in self.ladders]) * lent.sum()
        faded = np.abs(means) @ lent <= small
        if noisy:
            noise = self._sites.means(self._residuals**2) / self._sites.rows
            no_level = np.abs(means @ lent) <= small + 3 * np.sqrt(noise @ lent**2)
            faded |= no_level & (means**2 @ lent <= 3 * noise @ lent + small**2 / lent.sum())
        return bool(faded.all())

    def _at(self, k: int) -> Floats:
        row: Floats = self._weights[self.ks.index(k)]
        return row

    def weights(self, k: int) -> Floats:
        weights = np.zeros(self._all_rows)
        weights[self._order] = self._at(k)
        return weights

    def noise(self, k: int) -> Floats:
        return self._residuals * self._at(k)

    def terms(self, k: int) -> Floats:
        return self._y * self._at(k)

    def points(self) -> tuple[Floats, Array]:
        return self._x, self._inside


def _rows_inside(x: Floats, support: Support) -> tuple[Floats, Array]:
    """x with the rows that miss a box by rounding alone moved in, and the rows in the support."""
    if isinstance(support, Region):
        return x, np.flatnonzero(support._holds(x))
    inside = np.ones(len(x), bool)
    given = x
    for j, (low, high) in enumerate(zip(*support, strict=True)):
        if x[:, j].min() < low or x[:, j].max() > high:
            x = x.copy() if x is given else x
            onto_bounds(x[:, j], low, high)
            inside &= (x[:, j] >= low) & (x[:, j] <= high)
    return x, np.flatnonzero(inside)
