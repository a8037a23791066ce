"""Where the rows lie: numbers, times, periods or points."""

from typing import Any, NamedTuple

import numpy as np

from .axes import Axis
from .containers import Floats, column_names, parts
from .geometry import point_coordinates
from .reals import from_origin, joined


class Places(NamedTuple):
    points: Floats  # (n, d), with a period at its middle. It may share memory with the caller
    axes: list[Axis]
    names: list[Any] | None
    radii: Floats | None = None  # half of each period, if x is one column of periods
    crs: Any = None


def read_places(x: Any, name: str) -> Places:
    if (points := point_coordinates(x, name)) is not None:
        return Places(points, [Axis(), Axis()], None, crs=getattr(x, "crs", None))
    columns, axes, radii = [], [], None
    for part in parts(x, name):
        values, origins = from_origin(part)
        values, shortest = values.reshape(len(values), -1), 0.0
        if part.ends is not None:
            lengths = part.ends.reshape(values.shape) - part.values.reshape(values.shape)
            radii = Axis(origins[0]).length(lengths) / 2
            values, shortest = values + radii, 2 * float(np.fmin.reduce(radii, axis=None))
        columns.append(values)
        axes += [Axis(origin, part.zone, shortest) for origin in origins]
    radii = radii.ravel() if radii is not None and len(axes) == 1 else None
    return Places(joined(columns), axes, column_names(x), radii)
