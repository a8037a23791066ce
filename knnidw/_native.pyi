from typing import Any, TypedDict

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
def cross(left: Floats, right: Floats, weights: Floats) -> Floats: ...
def accumulate(target: Floats, matrix: Floats, table: Floats, weights: Floats) -> None: ...
def quadratic(matrix: Floats, table: Floats) -> Floats: ...
def group_sums(table: Floats, groups: Array, count: int) -> Floats: ...
def stage_scores(
    residual: Floats, spread: Floats, leverage: Floats, typical: float, clip: float
) -> Floats: ...
def sort_to(values: Floats, keys: Floats, rows: Floats) -> Array: ...
def ranks(marks: Floats, values: Floats) -> Array: ...

Piece = tuple[int, int, float, float]

class End(TypedDict):
    row_spacing: float
    level_spacing: float
    regular: bool
    half_gap: float
    thinning: float
    reach: float
    spread: float
    tail: float

class Misfits(TypedDict):
    bend: float
    excess: float
    excess_squares: float

class Rung(TypedDict):
    value: float
    mass: float
    variance: float
    fourth: float
    step_variance: float

def gather_columns(y: Floats, rows: Floats) -> tuple[Floats, list[float]]: ...
def count_levels(x: Floats) -> int: ...
def describe_ends(x: Floats) -> tuple[End, End]: ...
def wide_gaps(x: Floats, width: float) -> list[tuple[int, float, float]]: ...
def local_means(x: Floats, y: Floats, start: int, stop: int) -> list[float]: ...
def scalar_terms(
    x: Floats, y: Floats, pieces: list[Piece], size: float, tied: bool, k: int
) -> tuple[Floats, Floats]: ...
def scalar_ladders(
    x: Floats, y: Floats, pieces: list[Piece], size: float, tied: bool, ks: list[int]
) -> tuple[list[list[Rung]], list[Misfits]]: ...
def ladder_of(weights: Floats, y: Floats, residuals: Floats) -> list[Rung]: ...
def order_neighbours(sites: Floats, queries: Floats, neighbours: Array) -> Floats: ...
def kriging_coefficients(
    sites: Floats, queries: Floats, neighbours: Array, reach: float, nugget: float
) -> Floats: ...
def blend_values(coefficients: Floats, neighbours: Array, values: Floats) -> Floats: ...
def spread_amounts(
    coefficients: Floats, neighbours: Array, amounts: Floats, totals: Floats
) -> None: ...
def share_cells(
    sites: Floats, first: int, neighbours: Array, k: float, weights: Floats
) -> None: ...
