from collections.abc import Callable
from typing import Any

from ._input import Array, Floats

INSTRUCTION_SET: str
ROW_LIMIT: int
COLUMN_LIMIT: int

def answer(
    quantity: int, y: object, x: object, k: object, workers: object, queries: Floats | None = None
) -> Any: ...
def sort(x: Floats, workers: int = 1) -> tuple[Floats, Array]: ...
def integrate(
    y: Floats,
    x: Floats,
    lower: Floats | None,
    upper: Floats | None,
    k: int,
    workers: int,
    averaging: bool,
    day: float = 0,
    groups: tuple[Array, Array] | None = None,
    nodes: tuple[Floats, Floats, Array, Array, int] | None = None,
    detail: int = -1,
    progress: Callable[[float], object] | None = None,
) -> tuple[Floats, Floats, Any, Any]: ...
def standard_errors(answers: Floats) -> Floats: ...
def critical_value(level: float, freedom: float) -> float: ...
def lay_nodes(x: Floats, lower: Floats, upper: Floats, filled: float) -> tuple[Floats, Floats]: ...
def line_weights(ordered: Floats, lower: float, upper: float, k: int) -> Floats: ...
