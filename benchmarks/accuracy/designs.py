"""Sampling designs whose integral is known, each a law for x, a mean and a noise for y."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

import knnidw

Array = NDArray[np.float64]
Function = Callable[[Array], Array]


@dataclass
class Law:
    """A distribution of x. `lower` and `upper` enclose all of it that counts in the integral."""

    draw: Callable[[np.random.Generator, int], Array]
    density: Function
    lower: Any
    upper: Any


@dataclass
class Design:
    name: str
    n: int
    law: Law
    mean: Function
    noise: float | Function | None  # a standard deviation; None for yes/no answers
    support: Any = None
    recorded: Function = np.asarray  # what becomes of x before it is written down
    errors: Any = None  # the law of the standardised noise, if it is not normal

    def variance(self, x: Array) -> Array:
        if self.noise is None:
            return np.abs(self.mean(x)) * (1 - np.abs(self.mean(x)))
        return np.square(self.noise(x) if callable(self.noise) else np.full(len(x), self.noise))

    def sample(self, rng: np.random.Generator) -> tuple[Array, Array]:
        x = self.law.draw(rng, self.n)
        mean = self.mean(x)
        if self.noise is None:
            y = np.sign(mean) * (rng.random(self.n) < np.abs(mean))
        else:
            errors = (
                self.errors.rvs(self.n, random_state=rng)
                if self.errors
                else rng.standard_normal(self.n)
            )
            y = mean + np.sqrt(self.variance(x)) * errors
        return y, self.recorded(x)

    def truth_and_bound(self) -> tuple[float, float]:
        """The integral and the efficiency bound for this n, by quadrature on two million points."""
        lower, upper = np.atleast_1d(self.law.lower), np.atleast_1d(self.law.upper)
        if len(lower) == 1:
            x = lower + (upper - lower) * (np.arange(2**21) + 0.5) / 2**21
        else:
            x = lower + (upper - lower) * stats.qmc.Sobol(len(lower), seed=0).random_base2(21)
        cell = np.prod(upper - lower) / len(x)
        x = x[self.law.density(x) > 0]
        expected = self.n * self.law.density(x)
        terms = cell * self.variance(x) / expected
        # The bound means nothing where most of it comes from places that the sample never visits.
        unvisited = expected * np.prod(upper - lower) < 1
        bound = terms.sum() if terms[unvisited].sum() < terms.sum() / 2 else 0
        return float(cell * self.mean(x).sum()), float(bound)


def scalar(distribution: Any, lower: float = 0, upper: float = 1) -> Law:
    return Law(lambda rng, n: distribution.rvs(n, random_state=rng), distribution.pdf, lower, upper)


def product(column: Law, d: int) -> Law:
    return Law(
        lambda rng, n: column.draw(rng, n * d).reshape(n, d),
        lambda x: column.density(x).prod(axis=1),
        [column.lower] * d,
        [column.upper] * d,
    )


def mixture(first: Law, second: Law, share: float) -> Law:
    def draw(rng: np.random.Generator, n: int) -> Array:
        count = rng.binomial(n, share)
        return np.concatenate([first.draw(rng, count), second.draw(rng, n - count)])

    return Law(
        draw,
        lambda x: share * first.density(x) + (1 - share) * second.density(x),
        np.minimum(first.lower, second.lower),
        np.maximum(first.upper, second.upper),
    )


def thinned(keep: Callable[[Array], Any], d: int = 2) -> Law:
    """Uniform points of the unit cube, each kept with probability `keep`."""
    kept = float(np.mean(keep(stats.qmc.Sobol(d, seed=0).random_base2(18))))

    def draw(rng: np.random.Generator, n: int) -> Array:
        x = rng.random((int(1.5 * n / kept) + 200, d))
        return x[rng.random(len(x)) < keep(x)][:n]

    return Law(draw, lambda x: keep(x) / kept, [0] * d, [1] * d)


def fixed(points: Array, like: Law) -> Law:
    """The same points every time, repeated to fill n rows."""
    return Law(
        lambda _, n: points[np.arange(n) % len(points)], like.density, like.lower, like.upper
    )


def with_stray(value: float) -> Function:
    return lambda x: np.concatenate([np.full_like(x[:1], value), x[1:]])


UNIFORM = scalar(stats.uniform())
NORMAL = scalar(stats.norm(), -7, 7)


def scalar_designs() -> list[Design]:
    def ramp(x: Array) -> Array:
        return np.where((x > 0) & (x < 1), 2 * x, 0)

    def wave(x: Array) -> Array:
        return 2 + np.cos(9 * x)

    def bell(x: Array) -> Array:
        return np.exp(-x * x)

    def choice(x: Array) -> Array:
        return special.ndtr(x + 0.7) - (x > 0)

    def decay(x: Array) -> Array:
        return np.exp(-2 * x)

    def acceptance(x: Array) -> Array:
        return special.expit(2 - 5 * x)

    unit = (0, 1)
    repeated = Law(lambda rng, n: np.repeat(rng.random(n // 10), 10), UNIFORM.density, 0, 1)
    falling = scalar(stats.truncexpon(4, scale=0.25))
    spike = mixture(UNIFORM, scalar(stats.norm(0.7, 0.01)), 0.2)
    islands = mixture(UNIFORM, scalar(stats.uniform(1.5, 0.5), 1.5, 2), 0.4)
    modes = mixture(scalar(stats.norm(-2.5), -8, 8), scalar(stats.norm(2.5), -8, 8), 0.5)
    cauchy = scalar(stats.cauchy(), -8, 8)
    return [
        *(Design(f"paper-{n}", n, NORMAL, ramp, ramp) for n in (200, 5000)),
        *(Design(f"wave-{n}", n, UNIFORM, wave, 0.5) for n in (30, 100, 1000, 10**6)),
        *(Design(f"wave-stated-{n}", n, UNIFORM, wave, 0.5, unit) for n in (30, 1000)),
        Design("wave-quiet", 500, UNIFORM, wave, 0.01, unit),
        Design("wave-exact", 500, UNIFORM, wave, 0, unit),
        Design("wave-grid", 500, fixed(np.linspace(0, 1, 500), UNIFORM), wave, 0.2, unit),
        Design("wave-rounded", 3000, UNIFORM, wave, 0.5, None, lambda x: np.round(x * 40) / 40),
        Design("wave-repeated", 2000, repeated, wave, 0.5),
        Design("wave-stray", 500, UNIFORM, wave, 0.5, None, with_stray(-999)),
        Design("wave-near-stray", 500, UNIFORM, wave, 0.5, None, with_stray(1.1)),
        Design("ripple", 500, falling, lambda x: np.sin(60 * x), 0.2, unit),
        Design("step", 500, UNIFORM, lambda x: 3.0 * (x > 0.37), 0.2, unit),
        Design("falling", 300, falling, lambda x: np.exp(2 * x), 0.5, unit),
        Design("falling-unstated", 3000, falling, lambda x: np.exp(2 * x), 0.5),
        Design("arch", 1000, scalar(stats.beta(2, 2)), wave, 0.5),
        Design("steep-arch", 1000, scalar(stats.beta(4, 4)), wave, 0.5),
        Design("valley", 1000, scalar(stats.beta(0.5, 0.5)), wave, 0.5),
        Design("spike", 1000, spike, wave, 0.3, unit),
        Design("islands", 600, islands, wave, 0.5),
        Design("modes", 1000, modes, lambda x: bell(x / 2), lambda x: bell(x / 2) / 2),
        Design("choice", 300, scalar(stats.norm(0, 2), -8, 8), choice, None),
        Design("choice-cauchy", 300, cauchy, choice, None),
        Design("bell-cauchy", 100, cauchy, bell, lambda x: bell(x) / 2),
        Design("bell-noisy-tails", 1000, scalar(stats.t(3), -8, 8), bell, 0.1),
        Design("decay", 500, scalar(stats.expon(), 0, 20), decay, None, (0, math.inf)),
        Design(
            "decay-lognormal", 500, scalar(stats.lognorm(1.5), 0, 20), decay, None, (0, math.inf)
        ),
        Design("rare", 400, UNIFORM, lambda x: 0.06 * x, None, unit),
        Design(
            "bids-many",
            2000,
            fixed(np.arange(1, 13) ** 2 / 144, scalar(stats.uniform(), 1 / 144)),
            acceptance,
            None,
            (1 / 144, 1),
        ),
        Design("wave-grid-exact", 100, fixed(np.linspace(0, 1, 100), UNIFORM), wave, 0, unit),
        Design(
            "wave-floored", 3000, UNIFORM, wave, 0.5, None, lambda x: np.floor(x * 40) / 40 + 1 / 80
        ),
        Design("wave-lightly-tied", 500, UNIFORM, wave, 0.5, None, lambda x: x.round(3)),
        Design("wave-skewed-noise", 300, UNIFORM, wave, 0.5, unit, errors=stats.expon(-1)),
        Design(
            "wave-heavy-noise", 300, UNIFORM, wave, 0.5, unit, errors=stats.t(4, scale=0.5**0.5)
        ),
        Design("line-quiet", 50, UNIFORM, lambda x: 3 * x, 0.02, unit),
        Design("parabola-normal", 500, scalar(stats.norm(), -2, 2), np.square, 0.5, (-2, 2)),
        Design("parabola-normal-far", 500, scalar(stats.norm(), -3, 3), np.square, 0.5, (-3, 3)),
        Design("root-exponential", 500, scalar(stats.expon(), 0, 5), np.sqrt, 0.3, (0, 5)),
        Design("bell-normal", 200, NORMAL, bell, lambda x: bell(x) / 2),
        Design(
            "narrow-hole",
            400,
            mixture(scalar(stats.uniform(0, 0.45)), scalar(stats.uniform(0.5, 0.5)), 0.5),
            wave,
            0.5,
        ),
        Design("bids", 800, fixed(np.array([0, 0.2, 0.5, 1]), UNIFORM), acceptance, None, unit),
    ]


def vector_designs() -> list[Design]:
    def hill(x: Array) -> Array:
        return 1 + 2 * np.exp(-8 * np.square(x - 0.4).sum(axis=1))

    def ridges(x: Array) -> Array:
        return 2 + np.sin(7 * x[:, 0] + 4 * x[:, 1])

    def ore(x: Array) -> Array:
        return np.exp(np.sin(23 * x[:, 0] + 5 * x[:, 1]) * np.cos(17 * x[:, 1]))

    def bell(x: Array) -> Array:
        return np.exp(-np.square(x).sum(axis=1))

    def half_bell(x: Array) -> Array:
        return bell(x) / 2

    def in_ring(x: Array) -> Any:
        return np.abs(np.hypot(x[:, 0] - 0.5, x[:, 1] - 0.5) - 0.35) < 0.15

    def in_simplex(x: Array) -> Any:
        return x.sum(axis=1) < 1

    def in_notched(x: Array) -> Any:
        return x.min(axis=1) < 0.7

    def cube(d: int) -> tuple[list[int], list[int]]:
        return [0] * d, [1] * d

    def normal(covariance: Any) -> Law:
        law = stats.multivariate_normal(cov=covariance)
        return scalar(law, [-3.5] * law.dim, [3.5] * law.dim)  # type: ignore[arg-type]

    def twin_bells(x: Array) -> Array:
        return bell(x - 3) + bell(x + 3)

    def dome(x: Array) -> Array:
        return np.maximum(1 - 4 * np.square(x - 0.5).sum(axis=1), 0)

    def bowl(x: Array) -> Array:
        return np.square(x).sum(axis=1)

    def decay(x: Array) -> Array:
        return np.exp(-2 * x.sum(axis=1))

    def on_transects(x: Array) -> Array:
        return np.c_[x[:, 0], (np.floor(10 * x[:, 1]) + 0.5) / 10]

    def lattice(ticks: Array) -> Law:
        return fixed(np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2), square)

    square = product(UNIFORM, 2)
    falling = scalar(stats.truncexpon(2, scale=0.5))
    town = mixture(square, product(scalar(stats.norm(0.45, 0.05)), 2), 0.3)
    grid, factorial = lattice((np.arange(20) + 0.5) / 20), lattice(np.linspace(0, 1, 5))
    twins = mixture(*(product(scalar(stats.norm(at), -7, 7), 2) for at in (-3, 3)), 0.5)
    waits, inner = product(scalar(stats.expon(), 0, 8), 2), product(scalar(stats.norm(), -2, 2), 2)
    plot = mixture(square, product(scalar(stats.uniform(0.3, 0.1)), 2), 0.15)
    lake = thinned(lambda x: 1e-9 + (np.hypot(*(x - 0.6).T) > 0.1))
    ring, simplex = knnidw.Region(in_ring, *cube(2)), knnidw.Region(in_simplex, *cube(3))
    heavy = product(scalar(stats.t(2), -4, 4), 2)
    return [
        *(Design(f"hill-2d-{n}", n, square, hill, 0.3, cube(2)) for n in (30, 200, 2000, 10**5)),
        *(Design(f"hill-{d}d", 1000, product(UNIFORM, d), hill, 0.3, cube(d)) for d in (3, 4, 5)),
        *(
            Design(f"falling-{d}d", 1000, product(falling, d), ridges, 0.5, cube(d))
            for d in (2, 3, 5)
        ),
        Design("ridges-2d-exact", 1000, square, ridges, 0, cube(2)),
        Design("ridges-2d-grid", 400, grid, ridges, 0.3, cube(2)),
        Design("ridges-2d-rounded", 2000, square, ridges, 0.5, cube(2), lambda x: x.round(1)),
        Design("cliff-2d", 1000, square, lambda x: 2.0 * in_simplex(1.3 * x), 0.3, cube(2)),
        Design("answers-2d", 500, square, lambda x: hill(x) / 4, None, cube(2)),
        Design("town-2d", 1000, town, hill, 0.3, cube(2)),
        Design("ore-2d", 600, thinned(lambda x: (ore(x) / math.e) ** 1.5), ore, 0.3, cube(2)),
        Design("ring-2d", 500, thinned(in_ring), ridges, 0.3, ring),
        Design("simplex-3d", 500, thinned(in_simplex, 3), hill, 0.3, simplex),
        *(Design(f"hill-2d-unstated-{n}", n, square, hill, 0.3) for n in (100, 2000)),
        Design("falling-3d-unstated", 2000, product(falling, 3), ridges, 0.5),
        Design("arch-2d-unstated", 1000, product(scalar(stats.beta(2, 2)), 2), ridges, 0.5),
        *(
            Design(f"bell-{d}d-unstated", 1000, normal(np.eye(d)), bell, half_bell)
            for d in (2, 3, 4)
        ),
        Design("bell-2d-noisy-unstated", 1000, normal(np.eye(2)), bell, 0.1),
        Design("bell-2d-tilted-unstated", 1000, normal([[5, 4], [4, 5]]), bell, half_bell),
        Design("bell-2d-heavy-unstated", 1000, heavy, bell, half_bell),
        *(Design(f"ring-2d-unstated-{n}", n, thinned(in_ring), ridges, 0.3) for n in (60, 500)),
        Design("notch-2d-unstated", 500, thinned(in_notched), ridges, 0.3),
        Design("two-bells-2d-unstated", 1000, twins, twin_bells, lambda x: twin_bells(x) / 2),
        Design("dome-2d-unstated", 1000, thinned(lambda x: dome(x) > 0), dome, 0.1),
        Design("decay-2d", 1000, waits, decay, lambda x: decay(x) / 2, (0, math.inf)),
        Design("bell-2d-wide", 1000, normal(np.eye(2)), bell, half_bell, (-6, 6)),
        Design("bell-2d-snug", 1000, normal(np.eye(2)), bell, half_bell, (-3, 3)),
        Design("bell-2d-heavy-wide", 1000, heavy, bell, half_bell, (-10, 10)),
        Design("bowl-2d-normal", 1000, inner, bowl, 0.5, (-2, 2)),
        Design("plot-2d", 1000, plot, ridges, 0.3, cube(2)),
        Design("lake-2d", 1000, lake, ridges, 0.3, cube(2)),
        Design(
            "hill-8d", 2000, product(UNIFORM, 8), lambda x: np.exp(x.mean(axis=1)), 0.1, cube(8)
        ),
        Design("transects-2d", 1000, square, ridges, 0.3, cube(2), on_transects),
        Design("factorial-2d", 500, factorial, bowl, 0.3, cube(2)),
        Design("stray-2d-unstated", 500, square, hill, 0.3, None, with_stray(-999)),
    ]
