"""The door: data as users hold it becomes float64 arrays, or an error that says why not.

containers   lists, frames and labelled arrays as NumPy columns of one type each
reals        those columns as float64
times        time zones, periods and units of time
axes         positions counted from an origin, to and from the caller's terms
geometry     points and polygons, through shapely
places       x in all those forms
labels       groups, whether arguments pair up row by row, and what a labelled y says about x
options      k, workers and widths

Nothing here changes or drops a value. What is missing becomes NaN, for `require_finite` to refuse;
callers of the core need that only after it has met a bad value.
"""

from .axes import Axis
from .containers import Array, Floats, column_names
from .labels import Level, require_same_rows
from .options import neighbour_count, neighbour_counts, worker_count
from .places import Places, read_places
from .reals import coordinates, floats, require_finite

__all__ = [
    "Array", "Axis", "Floats", "Level", "Places", "column_names", "coordinates", "floats",
    "neighbour_count", "neighbour_counts", "read_places", "require_finite", "require_same_rows",
    "worker_count",
]  # fmt: skip
