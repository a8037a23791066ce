"""Times knnidw beside its peers, and rewrites the tables of docs/speed.md and its chart."""

import argparse
import importlib
import os

PARTS = ["scalar", "vector", "calls", "growth"]

parser = argparse.ArgumentParser(prog="python benchmarks/speed", description=__doc__)
parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before NumPy loads
for part in parser.parse_args().parts:
    if part not in PARTS:
        parser.error(f"there is no part {part!r}")
    importlib.import_module(part).main()
