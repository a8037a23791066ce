"""Polygons in the plane or on the globe, and boxes on the globe."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._dispatch import native
from .._extras import import_extra
from .._input import Floats
from .._input.geometry import polygon
from .answer import Answer, Nodes, integrate_nodes
from .blocks import blocks_a_side, fitted
from .globe import east_of, integrate_sphere, on_sphere, ring_area
from .sample import Sample
from .support import Support

LEAST_FILLED = 1 / 8  # a polygon that fills less of its box is halved, to waste few nodes
MOST_HALVINGS = 8


class GlobeBox:
    """The box between two corners, in degrees."""

    given: object = None

    def __init__(self, corners: Floats) -> None:
        self.corners = corners

    def nodes(self, x: Floats) -> Nodes:
        """For the rows `x` that lie between the corners. The volumes may be in any unit."""
        points, volumes = native.lay_nodes(x, self.corners[0], self.corners[1], 1.0)
        return Nodes(points, volumes, np.arange(len(x)))

    def rings(self) -> Iterator[tuple[int, Floats]]:
        """Each outer ring with 1, and each hole with -1."""
        yield 1, ring_of(self.corners)


class Polygon:
    """As `GlobeBox`, but its nodes' volumes sum to its area in the plane."""

    def __init__(self, given: object, name: str) -> None:
        self.given, self.shape = given, polygon(given, name)
        self.corners = np.reshape(self.shape.bounds, (2, 2))

    def nodes(self, x: Floats) -> Nodes:
        shapely = import_extra("shapely", "a polygon")
        shape = shapely.force_2d(self.shape)  # a copy, as preparing changes it
        shapely.prepare(shape)
        rows = np.flatnonzero(shapely.intersects_xy(shape, *x.T))
        x, found = x[rows], []
        for piece, box in _pieces(shape, MOST_HALVINGS):
            lower, upper = box
            near = x if piece is shape else x[((x >= lower) & (x <= upper)).all(axis=1)]
            filled = min(piece.area / np.prod(upper - lower), 1.0)
            points, volumes = native.lay_nodes(near, lower, upper, filled)
            kept = shapely.intersects_xy(shape, *points.T)
            east, north = np.linspace(lower, upper, blocks_a_side(2) + 1).T
            blocks = shapely.box(east[:-1], north[:-1, None], east[1:], north[1:, None]).ravel()
            cut = shapely.intersection(piece, blocks)  # clip_by_rect errs where a corner touches
            sizes, centroids = shapely.area(cut), shapely.bounds(shapely.centroid(cut))[:, :2]
            found.append(fitted(points[kept], volumes[kept], box, sizes, centroids))
        points, volumes = map(np.concatenate, zip(*found, strict=True))
        return Nodes(points, volumes, rows)

    def rings(self) -> Iterator[tuple[int, Floats]]:
        for part in getattr(self.shape, "geoms", [self.shape]):
            for sign, ring in [(1, part.exterior), *((-1, hole) for hole in part.interiors)]:
                yield sign, np.asarray(ring.coords)[:, :2]


Area = GlobeBox | Polygon


class Areas(Support):
    """Areas that share one variogram, so that each is informed by its neighbours' rows."""

    def __init__(self, areas: list[Area], part: int = 0) -> None:
        self.areas, self.count, self.part, self.given = areas, len(areas), part, areas[part].given

    def integrate_group(self, sample: Sample, detail: int) -> Answer:
        lonlat, order = sample.request.lonlat, np.argsort(sample.x[:, 1])
        northings, parts = sample.x[order, 1], []
        for area in self.areas:
            (west, south), (east, north) = area.corners
            band = order[northings.searchsorted(south) : northings.searchsorted(north, "right")]
            x = sample.x.take(band, axis=0)
            x = east_of(west, x) if lonlat else x
            near = np.flatnonzero((x[:, 0] >= west) & (x[:, 0] <= east))
            points, volumes, rows = nodes = area.nodes(x.take(near, axis=0))
            if lonlat:
                points, volumes, _ = on_sphere(nodes)
                volumes *= (
                    sum(sign * ring_area(ring) for sign, ring in area.rings()) / volumes.sum()
                )
            parts.append(Nodes(points, volumes, band[near[rows]]))
        corners = np.array([area.corners.ravel() for area in self.areas])
        if lonlat:
            return integrate_sphere(sample, parts, detail).within(corners)
        return integrate_nodes(sample, sample.x, parts, 2, detail).within(corners)

    def select(self, part: int) -> Support:
        return Areas(self.areas, part % self.count)

    def outline(self) -> list[Floats]:
        return [ring for _, ring in self.areas[self.part].rings()]


def ring_of(corners: Floats) -> Floats:
    return corners[[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], [0, 1]]


def _pieces(shape: Any, halvings: int) -> Iterator[tuple[Any, Floats]]:
    """The shape cut into pieces that fill their boxes well, each with the corners of its box."""
    corners = np.reshape(shape.bounds, (2, 2))
    sides = corners[1] - corners[0]
    if halvings == 0 or shape.area >= LEAST_FILLED * sides.prod():
        yield shape, corners
        return
    for moved in 0, 1:
        half = corners.copy()
        half[moved, sides.argmax()] = corners[:, sides.argmax()].mean()
        piece = shape & import_extra("shapely", "a polygon").box(*half.ravel())
        if piece.area > 0:
            yield from _pieces(piece, halvings - 1)
