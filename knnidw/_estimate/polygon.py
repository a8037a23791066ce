"""Polygons in the plane or on the globe, and boxes on the globe."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._dispatch import native
from .._extras import import_extra
from .._input import Floats
from .._input.geometry import polygon, rings_of
from .answer import BOUNDS, SIZE, SUPPORT, Answer, Nodes
from .blocks import enclosed, fitted
from .globe import RADIUS, east_of, enclosed_area, integrate_on_map, integrate_places, shrunk
from .sample import Sample
from .support import Support

LEAST_FILLED = 1 / 8  # a polygon that fills less of its box is halved, to waste few nodes
MOST_HALVINGS = 8


class Area:
    """The box between two corners, in degrees."""

    given: object = None
    unit = 1.0  # of the nodes' coordinates and the rings', in x's own

    def __init__(self, corners: Floats) -> None:
        self.corners, self.rings = corners, [ring_of(corners)]

    def nodes(self, x: Floats) -> Nodes:
        """For the rows `x` that lie between the corners. Only the volumes' ratios matter."""
        points, volumes = native.lay_nodes(x, self.corners[0], self.corners[1], 1.0)
        return Nodes(points, volumes, np.arange(len(x)))


class Polygon(Area):
    """Its nodes' volumes sum to its area in the plane."""

    def __init__(self, given: object, name: str) -> None:
        self.given, (self.shape, self.corners, self.unit) = given, polygon(given, name)
        self.rings = rings_of(self.shape)
        self.pieces = list(_pieces(self.shape, self.corners / self.unit, self.rings, MOST_HALVINGS))

    def nodes(self, x: Floats) -> Nodes:
        shapely = import_extra("shapely", "a polygon")
        shape = shapely.force_2d(self.shape)  # a copy, as threads cannot share a prepared shape
        shapely.prepare(shape)
        x = x / self.unit
        rows = np.flatnonzero(shapely.intersects_xy(shape, *x.T))
        x, found = x.take(rows, axis=0), []
        for box, filled, sizes, centroids in self.pieces:
            near = x[((x >= box[0]) & (x <= box[1])).all(axis=1)] if self.pieces[1:] else x
            points, volumes = native.lay_nodes(near, box[0], box[1], filled)
            kept = np.flatnonzero(shapely.intersects_xy(shape, *points.T))
            found.append(fitted(points.take(kept, axis=0), volumes[kept], box, sizes, centroids))
        points, volumes = map(np.concatenate, zip(*found, strict=True))
        return Nodes(points, volumes, rows)


class Areas(Support):
    """Areas of one unit that share a variogram, so each is informed by its neighbours' rows."""

    def __init__(self, areas: list[Area], part: int = 0) -> None:
        self.areas, self.count, self.part, self.given = areas, len(areas), part, areas[part].given

    def integrate_group(self, sample: Sample, detail: int) -> Answer:
        lonlat, unit, order = sample.request.lonlat, self.areas[0].unit, np.argsort(sample.x[:, 1])
        ordered, parts = sample.x.take(order, axis=0), []
        northings = ordered[:, 1].copy()
        for area in self.areas:
            (west, south), (east, north) = area.corners
            band = slice(northings.searchsorted(south), northings.searchsorted(north, "right"))
            x = east_of(west, ordered[band]) if lonlat else ordered[band]
            near = np.flatnonzero((x[:, 0] >= west) & (x[:, 0] <= east))
            points, volumes, rows = area.nodes(x.take(near, axis=0))
            if lonlat:
                laid = shrunk(points * unit, volumes * unit**2).sum()
                volumes *= enclosed_area(_path(area.rings) * unit) / laid
            parts.append(Nodes(points, volumes, order[band][near[rows]]))
        corners = np.array([area.corners.ravel() for area in self.areas])
        return integrate_places(sample, parts, np.full(2, unit), 2, detail, corners)

    def select(self, part: int) -> Support:
        return Areas(self.areas, part % self.count)

    def outline(self) -> list[Floats]:
        return [ring * self.areas[0].unit for ring in self.areas[self.part].rings]


class Unbounded(Support):
    """A support on the globe that is worked out."""

    def integrate_group(self, sample: Sample, detail: int) -> Answer:
        answer, places = integrate_on_map(sample, detail)
        size, box = answer.supports[0, SIZE], answer.supports[0, BOUNDS:].reshape(2, 2).copy()
        corners = np.array([end.reduce(places, initial=np.nan) for end in (np.fmin, np.fmax)])
        answer.enlarged(RADIUS**2, sample).supports[0, BOUNDS:] = corners.ravel()
        if not (np.hypot(*np.abs(box).max(axis=0)) > 2 and np.isfinite(answer.table).all()):
            return answer
        # The box leaves the map. A shape in it may stand, unless the rows' own box is smaller.
        if size < min(0.999 * np.ptp(box, axis=0).prod(), enclosed_area(ring_of(corners))):
            return answer
        boxed = Areas([Area(corners)]).integrate_group(sample, detail)
        boxed.table[..., SUPPORT] = answer.table[..., SUPPORT]
        return boxed


def ring_of(corners: Floats) -> Floats:
    return corners[[[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]], [0, 1]]


def _path(rings: list[Floats]) -> Floats:
    """One closed path round every ring. The ways there and back enclose nothing."""
    return np.concatenate([stretch for ring in rings for stretch in (ring, rings[0][:1])])


def _pieces(
    shape: Any, box: Floats, rings: list[Floats], halvings: int
) -> Iterator[tuple[Floats, float, Floats, Floats]]:
    """Pieces that fill their boxes well: each box, the share filled, and its blocks' figures."""
    sides, area = box[1] - box[0], shape.area
    if (filled := min(area / sides.prod(), 1.0)) >= LEAST_FILLED or halvings == 0:
        shares, centroids = enclosed(_path(rings), box)
        yield box, filled, area * shares, centroids
        return
    for moved in 0, 1:
        half = box.copy()
        half[moved, sides.argmax()] = box[:, sides.argmax()].mean()
        piece = shape & import_extra("shapely", "a polygon").box(*half.ravel())
        if piece.area > 0:
            yield from _pieces(
                piece, np.reshape(piece.bounds, (2, 2)), rings_of(piece), halvings - 1
            )
