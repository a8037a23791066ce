"""The parts of a support that vector x leaves empty: large balls, and all beyond its ellipsoid.

As for scalar gaps, a part's width is the number of rows that the density beside it would put in it.
"""

from __future__ import annotations

from math import exp, lgamma, pi, sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._dispatch import native
from .gaps import DESIGN_LEVELS, LARGE_PART, LARGE_TOTAL, doubtful_width, hole_width

if TYPE_CHECKING:
    from .._input import Array, Floats
    from .domain import Domain
    from .sites import Interpolation

OUTER_SITES = 16
USUAL_SHELL = 2  # a filled box stays under it in 85% of samples
DOUBTFUL_SHELL = 7  # one gap, not the widest of n: chance reaches it in 0.3% of samples
CERTAIN_SHELL = 28  # high, as the far corner of a box may just be sparse
TOO_SMALL = 1e-3  # of the support: the centres of a hole that matters fill more


class Emptiness(NamedTuple):
    probes: Array  # which lie in an empty part
    share: float
    certain: bool  # chance does not explain it
    suspect: Array  # other probes, where a guessed box may well not be filled


def empty_parts(
    domain: Domain, sites: Floats, among: Interpolation, onto: Interpolation, workers: int
) -> Emptiness:
    probes = _snapped(domain.probes, sites)
    balls, sure_of_balls = _empty_balls(domain, probes, sites, among, onto, workers)
    shell, shell_width = _empty_shell(domain, probes, sites)
    empty = balls | shell if shell_width > DOUBTFUL_SHELL else balls
    share = float(domain.volumes[empty].sum())
    # A box that is only a guess gets no benefit of the doubt.
    guessed_badly = not domain.stated and share > LARGE_PART
    # A long, narrow part is many doubtful balls, which chance does not give together.
    long = share > max(LARGE_TOTAL, 5 * hole_width(len(sites)) / len(sites))
    certain = sure_of_balls or shell_width > CERTAIN_SHELL or guessed_badly or long
    # Too few rows to prove the corners empty do not prove them filled, nor the widest gap.
    suspect, few = np.zeros_like(empty), hole_width(len(sites)) > LARGE_PART * len(sites)
    if shell_width and few and not (domain.stated or certain):
        widest = onto.nearest.argmax()
        ball = np.linalg.norm(probes - domain.probes[widest], axis=1) < onto.nearest[widest]
        suspect = (shell | ball) & ~empty
    return Emptiness(empty, share, certain, suspect)


def _snapped(probes: Floats, sites: Floats) -> Floats:
    """Probes moved to the nearest level of each rounded or designed column: no gap lies between."""
    snapped = probes
    for j, column in enumerate(sites.T):
        ordered = np.sort(column)
        new = ordered[1:] != ordered[:-1]
        if 2 * (1 + np.count_nonzero(new)) <= len(ordered):
            levels = ordered[np.r_[True, new]]
            steps = np.diff(levels)
            nearest = levels[np.searchsorted(levels[:-1] + steps / 2, probes[:, j])]
            # Many levels are rounding, in which a far longer step than usual is still a gap.
            most = np.inf if len(levels) < DESIGN_LEVELS else 2 * np.median(steps)
            snapped = probes.copy() if snapped is probes else snapped
            snapped[:, j] += np.clip(nearest - probes[:, j], -most, most)
    return snapped


def _empty_balls(
    domain: Domain,
    probes: Floats,
    sites: Floats,
    among: Interpolation,
    onto: Interpolation,
    workers: int,
) -> tuple[Array, bool]:
    (n, d), size = sites.shape, among.neighbours.shape[1]
    nothing = np.zeros(len(probes), bool), False
    depth, nearest = onto.nearest, onto.neighbours[:, 0]
    if probes is not domain.probes:
        nearest = native.neighbours(sites, 1, workers, probes)[:, 0]
        depth = np.linalg.norm(probes - sites[nearest], axis=1)
    doubtful, certain = ((width(n) / size) ** (1 / d) for width in (doubtful_width, hole_width))
    deep = depth > doubtful * among.radius[nearest]
    if domain.volumes[deep].sum() < TOO_SMALL:
        return nothing
    sparsest = among.radius[onto.neighbours].max(axis=1)
    if not (depth > doubtful * sparsest).any():
        return nothing

    # Beside a dense cluster every ball looks too empty. So each is grown as far as it goes, and
    # judged by the sparsest data that it then touches.
    around = np.c_[np.arange(len(probes)), native.neighbours(domain.probes, 4 * min(d, 4), workers)]
    peak = np.take_along_axis(around, depth[around].argmax(axis=1)[:, None], 1).ravel()
    while (peak[peak] != peak).any():
        peak = peak[peak]
    width = (depth / sparsest[around].max(axis=1))[peak]
    centres = np.flatnonzero(deep & (width > doubtful))
    if len(centres) == 0:
        return nothing
    centre = centres[native.neighbours(probes[centres], 1, workers, probes)[:, 0]]
    inside = np.linalg.norm(probes - probes[centre], axis=1) < depth[centre]
    peaks = np.unique(peak[centres])
    within = _share_in_box(probes[peaks], depth[peaks], probes.min(axis=0), probes.max(axis=0))
    return inside, bool((width[peaks] * within ** (1 / d)).max() > certain)


def _share_in_box(centres: Floats, radii: Floats, lower: Floats, upper: Floats) -> Floats:
    """Of each ball, roughly: as that of a cube of the same volume."""
    d = len(lower)
    sides = sqrt(pi) / exp(lgamma(d / 2 + 1) / d) * radii[:, None]
    lengths = np.minimum(centres + sides / 2, upper) - np.maximum(centres - sides / 2, lower)
    return np.asarray((lengths / sides).prod(axis=1))


def _empty_shell(domain: Domain, probes: Floats, sites: Floats) -> tuple[Array, float]:
    """What lies beyond the farthest site by Mahalanobis distance, and its width."""
    n, volumes = len(sites), domain.volumes
    centre = np.ones(n) @ sites / n
    offsets = sites.T - centre[:, None]
    scatter = offsets @ offsets.T
    whiten = np.linalg.inv(np.linalg.cholesky(scatter + 1e-12 * np.diag(np.diag(scatter))))

    def distances(offsets: Floats) -> Floats:
        white = whiten @ offsets
        return np.asarray(np.einsum("ij,ij->j", white, white))

    outer = min(OUTER_SITES, n // 2)
    farthest = np.partition(distances(offsets), n - 1 - outer)[n - 1 - outer :]
    reached = distances(probes.T - centre[:, None])
    beyond = reached > farthest.max() * (1 + 1e-6)
    share = volumes[beyond].sum()
    spacing = max((volumes[reached > farthest[0] * (1 - 1e-6)].sum() - share) / outer, 1e-300)
    if share <= max(USUAL_SHELL * spacing, TOO_SMALL):
        return np.zeros(len(probes), bool), 0.0
    return beyond, float(share / spacing)
