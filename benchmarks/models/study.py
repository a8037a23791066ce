"""The simulation study behind docs/models.md. Prints its tables, and exits 1 if a target is missed.

python benchmarks/models/study.py [--samples N] [sound] [thin] [stata]
"""

import argparse
import sys
import zlib

import designs
import numpy as np
import sspecialreg

from knnidw import models


def generator(*labels):
    return np.random.default_rng(zlib.crc32(repr(labels).encode()))


def simulate(model, kind, n, samples):
    """The errors and the misses of each parameter, over the samples that were not refused."""
    rng, errors, misses = generator(model.__name__, kind.__name__, n), [], []
    for _ in range(samples):
        fit, truth = model(kind, rng, n)
        try:
            result = fit()
        except ValueError:
            continue
        low, high = result.conf_int().T
        errors.append(result.params - truth)
        misses.append((truth < low) | (high < truth))
    return np.reshape(errors, (-1, len(truth))), np.reshape(misses, (-1, len(truth)))


def table(*header):
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def sound(samples):
    """Each figure is the worst over the kinds of V; coverage is over the parameters too."""
    table("Model", "Bias, n = 500", "2,000", "50,000", "Coverage, n = 2,000", "Refused")
    for model in designs.MODELS:
        runs = {
            n: [simulate(model, kind, n, count) for kind in designs.SOUND]
            for n, count in ((500, samples // 2), (2000, samples), (50_000, samples // 40))
        }
        bias = [max(abs(errors[:, -1].mean()) for errors, _ in run) for run in runs.values()]
        coverage = np.concatenate([1 - misses.mean(axis=0) for _, misses in runs[2000]])
        refused = max(1 - len(errors) / samples for errors, _ in runs[2000])
        span = f"{coverage.min():.1%} to {coverage.max():.1%}"
        row(model.__name__, *(f"{each:.3f}" for each in bias), span, f"{refused:.1%}")
        yield coverage.min() >= 0.92 and coverage.max() <= 0.97 and refused < 0.02
        yield bias[-1] < 0.01


def thin(samples):
    """The share of samples refused, and of those that return an interval that misses."""
    table("Model", *(kind.__name__ for kind in designs.THIN))
    count = samples // 4
    for model in designs.MODELS:
        runs = [simulate(model, kind, 2000, count)[1] for kind in designs.THIN]
        shares = [(1 - len(misses) / count, misses.sum(axis=0).max() / count) for misses in runs]
        row(model.__name__, *(f"{refused:.0%}, {missed:.0%}" for refused, missed in shares))
        yield all(missed <= 0.1 for _, missed in shares)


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
    parts = {part.__name__: part for part in (sound, thin, stata)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--samples", type=int, default=2000)
    options = parser.parse_args()
    met = [target for name in options.parts for target in parts[name](options.samples)]
    print(f"\n{sum(met)} of {len(met)} targets met")
    sys.exit(not all(met))
