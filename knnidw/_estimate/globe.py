"""Longitude and latitude in degrees: distances on the sphere, and areas in square kilometres."""

import re
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from .._input import Floats, Places
from .answer import Answer, Nodes, integrate_boxes, integrate_nodes
from .sample import Sample

RADIUS = 6371.0072  # in kilometres, of the sphere with the Earth's area
_LONGITUDE = r"(?i)(.*[\W_])?(lon|long|lng)s?([\W_].*)?|.*longitude.*"
_LATITUDE = r"(?i)(.*[\W_])?lats?([\W_].*)?|.*latitude.*"


def is_lonlat(lonlat: bool | None, places: Places, crs: Any) -> bool:
    """What the caller, the CRS or the columns' labels say, checked against x."""
    if lonlat not in (None, True, False):
        raise TypeError(f"lonlat must be True, False or None, not {lonlat!r}")
    if lonlat is None and crs is not None:
        lonlat = crs.is_geographic
    east, north = (
        [at for at, name in enumerate(places.names or []) if re.fullmatch(pattern, str(name))]
        for pattern in (_LONGITUDE, _LATITUDE)
    )
    if lonlat is None and east and north:
        raise ValueError(
            "x has columns labelled as longitude and latitude. Pass lonlat=True for distances and "
            "areas on the globe, with longitude first, or lonlat=False to take degrees as they are."
        )
    if not lonlat:
        return False
    if crs is not None and not crs.is_geographic:
        raise ValueError(f"lonlat is True, but the CRS {crs.name} is not in degrees: leave it out")
    if [axis.origin for axis in places.axes] != [0, 0] or (east, north) == ([1], [0]):
        raise ValueError(
            "with lonlat=True, x must be two columns of degrees, longitude and then latitude, but "
            f"it has {places.names or len(places.axes)}. Select those two, as ['lon', 'lat']."
        )
    require_degrees(places.points, "x")
    return True


def require_degrees(points: Floats, name: str) -> None:
    beyond = np.flatnonzero((np.abs(points[:, 0]) > 720) | (np.abs(points[:, 1]) > 90 + 1e-9))
    if len(beyond):
        raise ValueError(
            f"{name} must hold longitudes and then latitudes from -90 to 90, in degrees, but row "
            f"{beyond[0]} is {points[beyond[0]].tolist()}. Check the order and the units."
        )


def unit_vectors(points: Floats) -> Floats:
    east, north = np.radians(points.T)
    radius = np.cos(north)
    return np.column_stack([radius * np.cos(east), radius * np.sin(east), np.sin(north)])


def east_of(west: float, points: Floats) -> Floats:
    """The same places, with longitudes in the 360 degrees from `west`."""
    return np.asarray(points - np.floor((points[:, :1] - west) / 360) * [360, 0])


def enclosed_area(path: Floats) -> float:
    """On the unit sphere, in a clockwise path that is straight in degrees, by Green's theorem."""
    east, north = np.radians(path.T)
    mean_sine = np.sin((north[1:] + north[:-1]) / 2) * np.sinc(np.diff(north) / (2 * np.pi))
    return float((np.diff(east) * mean_sine).sum())


def shrunk(points: Floats, areas: Floats) -> Floats:
    """Square degrees about these points as areas on the unit sphere."""
    return np.asarray(areas * np.radians(1) ** 2 * np.cos(np.radians(points[:, 1])))


def integrate_places(
    sample: Sample, parts: list[Nodes], units: Floats, dimension: int, detail: int, bounds: Floats
) -> Answer:
    """As `integrate_nodes`, on the globe or off it, for nodes in these `units` of x's columns."""
    size = prod(units[:dimension].tolist())
    if not sample.request.lonlat:
        answer = integrate_nodes(sample, sample.x / units, parts, dimension, detail, bounds)
        return answer.enlarged(size, sample)
    # The core heeds its axes, so they are turned to the rows, wherever the date line lies.
    turn = np.array([np.angle(np.exp(1j * np.radians(sample.x[:, 0])).sum(), deg=True), 0])
    nodes = []
    for points, volumes, rows in parts:
        areas = shrunk(points * units, volumes * size) if dimension else volumes
        nodes.append(Nodes(unit_vectors(points * units - turn), areas, rows))
    x = unit_vectors(sample.x - turn)
    answer = integrate_nodes(sample, x, nodes, dimension, detail, bounds)
    return answer.enlarged(RADIUS**dimension, sample)


def integrate_on_map(sample: Sample, detail: int) -> tuple[Answer, Floats]:
    """Works out one group's support on an equal-area map of the unit sphere, a disc of radius 2.

    Lambert's azimuthal projection keeps each row's chord and bearing from the rows' centre. Also
    returns the rows, with longitudes within 180 degrees of that centre.
    """
    vectors, unknown = unit_vectors(sample.x), np.full((1, 2), np.inf)
    x, y, z = vectors.sum(axis=0)
    east, north = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    centre, right, ahead = unit_vectors(np.c_[[east, east + 90, east], [north, 0, north + 90]])
    bearings = np.arctan2((vectors * ahead).sum(axis=1), (vectors * right).sum(axis=1))
    flat = np.linalg.norm(vectors - centre, axis=1) * [np.cos(bearings), np.sin(bearings)]
    mapped = replace(sample, x=flat.T.copy())
    answer = integrate_boxes(mapped, -unknown, unknown, np.zeros(1, np.intp), detail)
    return answer, east_of(east - 180, sample.x)
