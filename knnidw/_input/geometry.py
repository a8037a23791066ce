"""Points and polygons, from shapely, GeoPandas or anything with a `__geo_interface__`."""

from collections.abc import Mapping
from math import frexp
from typing import Any

import numpy as np

from .._extras import import_extra
from .containers import Floats


def is_geometry(value: object) -> bool:
    """True of GeoJSON too, and of a whole GeoSeries."""
    if isinstance(value, Mapping):
        return isinstance(value.get("type"), str)
    return hasattr(type(value), "__geo_interface__") or "__geo_interface__" in dir(value)


def point_coordinates(x: Any, name: str) -> Floats | None:
    """The (n, 2) coordinates if x holds geometries, with NaN for one that is missing or empty."""
    if hasattr(x.__class__, "crs"):
        x = np.asarray(getattr(x, "geometry", x))
    elif not (isinstance(x, list | tuple) or getattr(x, "dtype", None) == np.dtype(object)):
        return None
    first = next((item for item in x if item is not None), None) if np.iterable(x) else None
    if not hasattr(type(first), "geom_type"):
        return None
    shapely = import_extra("shapely", f"{name}, which holds geometries,")
    points = np.asarray(x, dtype=object)
    if (others := np.flatnonzero(shapely.get_type_id(points) > 0)).size:
        raise TypeError(
            f"{name} must hold points, but row {others[0]} holds a {points[others[0]].geom_type}. "
            "Let a point stand for each shape, such as its centroid."
        )
    return np.asarray(shapely.bounds(points)[:, :2])


def polygon(shape: Any, name: str) -> tuple[Any, Floats, float]:
    """A valid shapely polygon or multipolygon, the corners of its box, and its unit of length.

    Shapely multiplies coordinates, so it gets extreme ones in units of a power of two.
    """
    shapely = import_extra("shapely", "a polygon")
    shape = given = _shape(shape, name)
    corners = shapely.bounds(shape).reshape(2, 2)
    if (unit := 2.0 ** (100 * int(frexp(np.abs(corners).max())[1] / 100))) != 1:
        shape = shapely.transform(shape, lambda points: points / unit)
    if not shape.is_valid:
        raise ValueError(
            f"{name} is not a valid polygon: {shapely.is_valid_reason(given)}. "
            "Mend it with shapely.make_valid."
        )
    if not shape.area > 0:
        raise ValueError(f"{name} must be a polygon, but it is a {shape.geom_type} with no area")
    return shape, corners, unit


def rings_of(shape: Any) -> list[Floats]:
    """The corners of each outer ring, clockwise, and of each hole, anticlockwise."""
    shapely = import_extra("shapely", "a polygon")
    parts = shapely.get_parts(shapely.normalize(shape))
    return list(map(shapely.get_coordinates, shapely.get_rings(parts)))


def _shape(shape: Any, name: str) -> Any:
    """A shapely geometry. The members of a collection are united."""
    shapely = import_extra("shapely", "a polygon")
    if not isinstance(shape, shapely.Geometry):
        shape = getattr(shape, "__geo_interface__", shape)
        if "features" in shape:
            shapes = [_shape(feature, name) for feature in shape["features"]]
            for each in shapes:
                polygon(each, name)  # refuses what could not be united
            return shapely.union_all(shapes)
        geometry = shape.get("geometry", shape)
        shape = shapely.geometry.shape(geometry) if geometry else shapely.Polygon()
    if isinstance(shape, shapely.GeometryCollection):
        return shapely.union_all([part for part in shape.geoms if part.area > 0])
    return shape


def common_crs(of_x: Any, *of_supports: Any) -> Any:
    """The one coordinate reference system that x and the supports state, or None."""
    first, *others = [crs for crs in (of_x, *of_supports) if crs is not None] or [None]
    for crs in others:
        if first is not None and not first.equals(crs, ignore_axis_order=True):
            raise ValueError(
                f"x and support must have one CRS, but both {first.name} and {crs.name} occur. "
                "Convert one, as in support.to_crs(x.crs)."
            )
    return first
