from typing import Any

from ._inputs import Array, Floats

INSTRUCTION_SET: str
ROW_LIMIT: int
COLUMN_LIMIT: int

def answer(
    quantity: int,
    y: object,
    x: object,
    k: object,
    workers: object,
    queries: Floats | None = None,
    max_norm: bool = False,
) -> Any: ...
def neighbours(
    x: Floats, k: int, workers: int, queries: Floats | None = None, max_norm: bool = False
) -> Array: ...
def sort(x: Floats, workers: int = 1) -> tuple[Floats, Floats]: ...
