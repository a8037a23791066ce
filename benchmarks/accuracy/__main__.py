"""Scores knnidw where the truth is known, and rewrites the accuracy pages' tables and chart."""

import argparse
import importlib
import os

SECTIONS = ["real", "parts", "limits", "simulated"]

parser = argparse.ArgumentParser(prog="python benchmarks/accuracy", description=__doc__)
parser.add_argument("sections", nargs="*", default=SECTIONS, help=f"any of {', '.join(SECTIONS)}")
parser.add_argument(
    "--quick", action="store_true", help="draw a tenth of the samples, and only print the tables"
)
options = parser.parse_args()
if unknown := [section for section in options.sections if section not in SECTIONS]:
    parser.error(f"there is no section {unknown[0]!r}")

# BLAS reads its threads as it loads, and kriging's matrices are too small to gain from more.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", ACCURACY_QUICK="1" * options.quick)
for section in options.sections:
    importlib.import_module(section).main()
