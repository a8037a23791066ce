from typing import Any

from ._inputs import Floats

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
def sort(x: Floats, workers: int = 1) -> tuple[Floats, Floats]: ...
