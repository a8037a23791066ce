"""The package inside other Python projects: copied under another name, and cimported."""

import shutil
import sys
from pathlib import Path

from processes import run

import knnidw

PACKAGE = Path(knnidw.__file__).parent
EXAMPLES = Path(__file__).parents[1] / "examples"


USE_THE_COPY = """
import importlib, pickle, pkgutil, sys
import numpy as np

sys.modules["knnidw"] = None  # any import of the original now fails
from app._vendor import neighbours as copy

for module in pkgutil.walk_packages(copy.__path__, copy.__name__ + "."):
    if "._native_" not in module.name:
        importlib.import_module(module.name)
x = np.linspace(0, 1, 200) ** 2
result = pickle.loads(pickle.dumps(copy.estimate(np.ones(200), x, support=(0, 1))))
print(copy.theta_knn([1, 1, 1, 0], [0, 1, 3, 7], k=1), round(result.value, 6))
try:
    copy.density([0, 0, 1], k=1)
except ValueError as error:
    print(str(error)[:10])
"""


def test_a_copy_under_another_name_needs_nothing_from_the_original(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "app" / "_vendor" / "neighbours")
    assert run(sys.executable, "-c", USE_THE_COPY, cwd=tmp_path) == "8.0 1.0\nx has ties\n"
    run(sys.executable, "-m", "app._vendor.neighbours.vendor", "out", cwd=tmp_path)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["knnidw.c", "knnidw.h"]


USE_THE_EXAMPLE = """
import numpy as np
import batch, knnidw

y, x = np.random.default_rng(0).random((2, 50, 300))
x[-1] = 0
thetas = batch.theta_of_each(y, x, 5)
print(sum(theta == knnidw.theta_knn(y[i], x[i], 5) for i, theta in enumerate(thetas[:-1])))
print(thetas[-1])
"""


def test_the_cython_example_returns_the_extensions_bits(tmp_path):
    for name in ("batch.pyx", "setup.py"):
        shutil.copy(EXAMPLES / "cython" / name, tmp_path)
    run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=tmp_path)
    assert run(sys.executable, "-c", USE_THE_EXAMPLE, cwd=tmp_path) == "49\nnan\n"
