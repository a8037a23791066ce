"""Runs the Monte Carlo study of Jacho-Chávez (2008), Section 3."""

import argparse

from .._report.progress import Progress
from . import run


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000, help="for each n (default: 10000)")
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[200, 400, 600], help="(default: 200 400 600)"
    )
    parser.add_argument("--max-k", type=int, default=40, help="k runs from 1 to this (default: 40)")
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument("--csv", metavar="FILE", help="write every figure to this file")
    parser.add_argument("--figure", metavar="FILE", help="draw Figure 1 (needs matplotlib)")
    options = parser.parse_args()
    try:
        with Progress() as progress:
            study = run(
                sizes=options.sizes,
                ks=range(1, options.max_k + 1),
                samples=options.samples,
                seed=options.seed,
                progress=lambda done, total: progress(done / total),
            )
        print(study)
        if options.csv:
            study.to_csv(options.csv)
        if options.figure:
            study.plot().savefig(options.figure, dpi=150)
    except (ValueError, OSError, ImportError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
