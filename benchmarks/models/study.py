"""The simulation study behind docs/models.md. Prints its tables, and exits 1 if a target is missed.

python benchmarks/models/study.py [--samples N] [sound] [surveys] [hard] [thin] [quantiles] [stata]
"""

import argparse
import sys
import zlib
from functools import partial

import designs
import numpy as np
import sspecialreg
import surveys as survey_designs

from knnidw import models


def generator(*labels):
    return np.random.default_rng(zlib.crc32(repr(labels).encode()))


def simulate(design, samples, *labels):
    """The errors and the misses of each parameter, over the samples that were not refused."""
    rng, errors, misses = generator(*labels), [], []
    for _ in range(samples):
        fit, truth = design(rng)
        try:
            result = fit()
        except ValueError:
            continue
        low, high = result.conf_int().T
        errors.append(result.params - truth)
        misses.append((truth < low) | (high < truth))
    return np.reshape(errors, (-1, len(truth))), np.reshape(misses, (-1, len(truth)))


def cell(model, kind, n, samples):
    return simulate(partial(model, kind, n=n), samples, model.__name__, kind.__name__, n)


def covers(coverage, samples):
    """Whether each figure is from 93% to 97%, to within two Monte Carlo errors."""
    return np.all(np.abs(coverage - 0.95) <= 0.02 + 2 * np.sqrt(0.95 * 0.05 / samples))


def table(*header):
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def sound(samples):
    """Bias and refusals are the worst over the kinds of V."""
    table("Model", "Bias, n = 2,000", "50,000", "Coverage", "Least", "Most", "Refused")
    for model in designs.MODELS:
        small, large = (
            [cell(model, kind, n, count) for kind in designs.SOUND]
            for n, count in ((2000, samples), (50_000, max(samples // 60, 2)))
        )
        bias = [max(abs(errors[:, -1].mean()) for errors, _ in run) for run in (small, large)]
        coverage = np.concatenate([1 - misses.mean(axis=0) for _, misses in small])
        refused = max(1 - len(errors) / samples for errors, _ in small)
        shares = coverage.mean(), coverage.min(), coverage.max(), refused
        row(model.__name__, *(f"{each:.3f}" for each in bias), *(f"{x:.1%}" for x in shares))
        yield covers(coverage, samples) and refused < 0.02
        yield bias[-1] < 0.01


def surveys(samples):
    """The bias of the last parameter, and the coverage of each."""
    table("Design", "Bias", "Standard deviation", "Coverage", "Refused")
    for design in survey_designs.SOUND:
        errors, misses = simulate(design, samples, design.__name__)
        coverage, refused, last = 1 - misses.mean(axis=0), 1 - len(errors) / samples, errors[:, -1]
        shares = ", ".join(f"{each:.1%}" for each in coverage)
        row(design.__name__, f"{last.mean():.3f}", f"{last.std():.3f}", shares, f"{refused:.1%}")
        yield covers(coverage, samples) and refused < 0.02


def hard(samples):
    """The share of samples refused, and of those that return an interval that misses."""
    table("Design", "Refused", "Missed")
    for design in survey_designs.HARD:
        misses = simulate(design, samples, design.__name__)[1]
        missed = misses.sum(axis=0).max() / samples
        row(design.__name__, f"{1 - len(misses) / samples:.1%}", f"{missed:.1%}")
        yield missed <= 0.12


def thin(samples):
    """The same two shares."""
    table("Model", *(kind.__name__ for kind in designs.THIN))
    count = samples // 4
    for model in designs.MODELS:
        runs = [cell(model, kind, 2000, count)[1] for kind in designs.THIN]
        shares = [(1 - len(misses) / count, misses.sum(axis=0).max() / count) for misses in runs]
        row(model.__name__, *(f"{refused:.0%}, {missed:.0%}" for refused, missed in shares))
        yield all(missed <= 0.1 for _, missed in shares)


def quantiles(samples):
    """For three quantiles of the threshold: the root mean squared error, and the coverage."""
    shares, count = (0.25, 0.5, 0.8), samples // 2
    table("Design", *(f"Quantile at {q}" for q in shares))
    for name, (thresholds, draw, n) in survey_designs.QUANTILES.items():
        rng, found = generator(name), []
        for _ in range(count):
            offer = draw(rng, n)
            accepted = thresholds.rvs(n, random_state=rng) >= offer
            fit = models.mean_threshold(accepted, offer, assume_support=True)
            found.append([[fit.quantile(q), *fit.quantile_interval(q)] for q in shares])
        errors, low, high = np.transpose(found, (2, 0, 1)) - thresholds.ppf(shares)
        rmse, coverage = np.sqrt(np.mean(errors**2, axis=0)), np.mean((low < 0) & (high > 0), 0)
        row(name, *(f"{a:.2f}, {b:.1%}" for a, b in zip(rmse, coverage, strict=True)))
        yield coverage.min() >= 0.88


def stata(samples):
    """The slope's root mean squared error at n = 1,000."""
    table("Design", "`binary_choice`", "`sspecialreg`", "Untrimmed", "Refused", "Missed")
    for name in "clean", "dummy", "thin":
        rng, ours, theirs, misses = generator(name), [], [], 0
        for _ in range(samples):
            data = designs.lewbel(name, rng, 1000)
            theirs.append([sspecialreg.slope(*data, trim) for trim in (2.5, 0)])
            try:
                fit = models.binary_choice(*data)
            except models.IdentificationError:
                continue
            ours.append(fit.params[-1])
            low, high = fit.conf_int()[-1]
            misses += not low <= 1 <= high
        rmse = [
            np.sqrt(np.mean((np.array(each) - 1) ** 2))
            for each in (ours, *zip(*theirs, strict=True))
        ]
        shares = 1 - len(ours) / samples, misses / samples
        row(name, *(f"{each:.3f}" for each in rmse), *(f"{each:.1%}" for each in shares))
        yield shares[1] <= 0.1
        yield name == "thin" or (rmse[0] <= 0.5 * rmse[1] and rmse[0] <= 0.85 * rmse[2])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sound, surveys, hard, thin, quantiles, stata)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--samples", type=int, default=1000)
    options = parser.parse_args()
    met = [target for name in options.parts for target in parts[name](options.samples)]
    print(f"\n{sum(met)} of {len(met)} targets met")
    sys.exit(not all(met))
