"""What the package asks of its surroundings, and what it tells a type checker."""

import ast
import doctest
import graphlib
import importlib.util
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints

import pytest

import knnidw

WITHOUT_EXTRAS = """
import sys
import numpy as np
import knnidw

x = np.arange("2024-01-01", "2024-01-09", dtype="M8[h]")
results = knnidw.average(np.arange(192), x, by=np.arange(192) % 2, every=np.timedelta64(2, "D"))
str(results), results[1, "2024-01-03"].weights
loaded = {name.partition(".")[0] for name in sys.modules}
print(len(results), *loaded & {"pandas", "shapely", "matplotlib", "formulaic", "scipy", "xarray"})
"""

TYPED = """
from typing import ClassVar, assert_type
import knnidw
from knnidw import Estimate, Estimates, Population, average, estimate

class Shape:
    __geo_interface__: dict[str, object]

class GeoSeries(Shape):
    crs: object
    __hash__: ClassVar[None]  # type: ignore[assignment]

y = [1.0, 2.0]
assert_type(average(y, y, support=Shape()), Estimate)
assert_type(average(y, y, support=GeoSeries()), Estimates)
assert_type(estimate(y, y, support=(0, None), unit="h", k=1), Estimate)
assert_type(average(y, y, support=Population(y)), Estimate)
assert_type(average(y, y, by=["a", "b"]), Estimates)
assert_type(estimate(y, y, every="1h", nan_policy="omit"), Estimates)
assert_type(average(y, y, support={"a": (0, 1)}), Estimates)
assert_type(average(y, y, nan_policy="omit"), Estimate | Estimates)
estimate(y, y, support="banana")  # type: ignore[call-overload]
knnidw.averages  # type: ignore[attr-defined]
average(y, y, unit="h")  # type: ignore[call-overload]
"""


def test_no_extra_is_loaded_unless_it_is_needed():
    assert subprocess.check_output([sys.executable, "-c", WITHOUT_EXTRAS]).split() == [b"8"]


def test_the_estimates_load_on_first_use_and_are_listed_before():
    script = (
        "import knnidw, sys; print('average' in dir(knnidw), 'knnidw._estimate' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"True", b"False"]


def test_there_is_no_cycle_of_imports():
    """Not even within functions, or for the type checker alone."""
    root, graph = Path(knnidw.__file__).parents[1], {}
    for path in root.glob("knnidw/**/*.py"):
        package = ".".join(path.parent.relative_to(root).parts)
        imported = graph[f"{package}.{path.stem}".removesuffix(".__init__")] = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                source = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), package
                )
                imported |= (
                    {source} if node.module else {f"{source}.{at.name}" for at in node.names}
                )
    assert "knnidw._input" in graph["knnidw._estimate.calls"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_type_checker_knows_the_results_and_refuses_nonsense(monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(Path(knnidw.__file__).parents[1])
    options = ["--warn-unused-ignores", "--follow-imports=silent", "--config-file="]
    report, _, status = api.run([*options, "-c", TYPED])
    assert status == 0, report


@pytest.mark.parametrize(
    "name", ["estimate", "average", "Estimate", "Estimates", "Population", "Region"]
)
def test_the_examples_in_docstrings(name):
    example, *_ = doctest.DocTestFinder().find(getattr(knnidw, name), globs=dict(vars(knnidw)))
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0


def test_the_annotations_can_be_read_at_run_time():
    assert get_type_hints(knnidw.average)["return"] == knnidw.Estimate | knnidw.Estimates
