"""Times knnidw beside its peers, and rewrites the tables of docs/speed.md and its chart."""

import argparse
import importlib
import os

SECTIONS = ["tasks", "scalar", "vector", "calls", "growth"]

parser = argparse.ArgumentParser(prog="python benchmarks/speed", description=__doc__)
parser.add_argument("sections", nargs="*", default=SECTIONS, help=f"any of {', '.join(SECTIONS)}")
parser.add_argument(
    "--quick", action="store_true", help="time fewer and smaller cases, and only print them"
)
parser.add_argument(
    "--instruction-set",
    choices=["avx512", "avx2", "baseline", "plain"],
    help="in place of the best that this processor runs; avx2 holds NumPy and BLAS to it too",
)
options = parser.parse_args()
if unknown := [section for section in options.sections if section not in SECTIONS]:
    parser.error(f"there is no section {unknown[0]!r}")

# The libraries read these as they load, and so does timing.py, in every process that starts.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # either can slow the peers' BLAS
    os.environ.pop(name, None)
os.environ.update(
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    SPEED_QUICK="1" * options.quick,
    SPEED_INSTRUCTION_SET=options.instruction_set or "",
)
if options.instruction_set == "avx2":
    os.environ.update(
        OPENBLAS_CORETYPE="Haswell", NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR"
    )
for section in options.sections:
    importlib.import_module(section).main()
