"""Runs the Monte Carlo study of Jacho-Chávez (2008), Section 3."""

import argparse

from .._report.progress import Progress
from . import run


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--samples", type=int, help="for each n (default: 10000)")
    parser.add_argument("--sizes", type=int, nargs="+", help="(default: 200 400 600)")
    parser.add_argument("--max-k", type=int, default=40, help="k runs from 1 to this (default: 40)")
    parser.add_argument("--seed", type=int, help="(default: 0)")
    parser.add_argument("--csv", metavar="FILE", help="write every figure to this file")
    parser.add_argument("--figure", metavar="FILE", help="draw Figure 1 (needs matplotlib)")
    given = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
    max_k, csv, figure = (given.pop(name, None) for name in ("max_k", "csv", "figure"))
    try:
        with Progress() as progress:
            study = run(ks=range(1, max_k + 1), progress=lambda n, of: progress(n / of), **given)
        print(study)
        if csv:
            study.to_csv(csv)
        if figure:
            study.plot().savefig(figure, dpi=150)
    except (ValueError, OSError, ImportError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
