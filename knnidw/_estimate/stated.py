"""Tells apart the kinds of `support` that a caller can state."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._input import Level
from .._input.geometry import is_geometry
from .box import read_bounds, read_box
from .globe import require_degrees
from .polygon import Area, Areas, Polygon, Unbounded
from .population import Population, PopulationSupport
from .region import Region, RegionSupport
from .sample import Sample
from .support import Several, Support


def members_of(support: Any) -> tuple[list[Any], Level | None]:
    """The supports that get a result each, and their labels if they come as a collection."""
    if hasattr(support.__class__, "geometry") and hasattr(support.__class__, "iloc"):
        nothing = {"type": "Polygon", "coordinates": []}  # where None would mean "work it out"
        members = [nothing if shape is None else shape for shape in support.geometry]
        level = Level(support.index.name or "support", support.index.to_flat_index())
    elif isinstance(support, Mapping) and not is_geometry(support):
        members, level = list(support.values()), Level("support", np.fromiter(support, object))
    else:
        return [support], None
    if not members:
        raise ValueError("support is empty: give at least one, or leave it out")
    return members, level


def read_support(members: list[Any], level: Level | None, sample: Sample) -> Support:
    columns = sample.request.x_names or []
    if level is not None and len(columns) > 1 and set(level.labels) == set(columns):
        raise ValueError(
            "support has an entry for each column of x, but a mapping gives a result for each. "
            f"For one box, pass (lower, upper), each with a bound for each of {columns}."
        )
    names = ["support"] if level is None else [f"support[{label!r}]" for label in level.labels]
    found = [_read_one(*named, sample) for named in zip(members, names, strict=True)]
    areas = [each for each in found if isinstance(each, Area)]
    for area in areas if sample.request.lonlat else []:
        require_degrees(area.corners, "the corners of support")
        if not 0 < area.corners[1, 0] - area.corners[0, 0] <= 360 + 1e-9:
            raise ValueError("support must span more than 0 and at most 360 degrees of longitude")
    if len(areas) == len(found) and len({area.unit for area in areas}) == 1:
        return Areas(areas)
    supports = [each if isinstance(each, Support) else Areas([each]) for each in found]
    return supports[0] if level is None else Several(supports)


def _read_one(support: Any, name: str, sample: Sample) -> Support | Area:
    request = sample.request
    if isinstance(support, Population):
        return PopulationSupport(support, request)
    if isinstance(support, Region):
        return RegionSupport(support, request)
    if not isinstance(support, tuple | list | None) and is_geometry(support):
        if [axis.origin for axis in request.axes] != [0, 0]:
            raise ValueError(f"{name} is a polygon, so x must be points, or two columns of numbers")
        return Polygon(support, name)
    if not request.lonlat:
        return read_box(support, sample)
    lower, upper = corners = np.array(read_bounds(support, sample))
    if np.isinf(corners).all():
        return Unbounded()
    if np.isinf(corners).any() or not lower[1] < upper[1]:
        raise ValueError(
            f"on the globe, {name} must be ([west, south], [east, north]) with all four bounds "
            f"stated and south below north, or be left out, but it is {support!r}"
        )
    upper[0] += 360 * (upper[0] < lower[0])  # over the date line
    return Area(corners)
