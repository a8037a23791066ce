"""Polygons and districts, in the plane and on the globe."""

import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

from knnidw import Population, Region, average, estimate
from knnidw._estimate.blocks import enclosed
from knnidw._estimate.polygon import _path
from knnidw._input.geometry import rings_of

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 10, (1500, 2))
Y = X[:, 0] + 0.3 * RNG.standard_normal(1500)
RING = shapely.box(0, 0, 10, 10) - shapely.box(5, 2, 9, 8)

STATIONS = RNG.uniform([-180, -90], [180, 90], (2000, 2))
HEAT = 30 * np.cos(np.radians(STATIONS[:, 1])) ** 2 + 5 * np.sin(2 * np.radians(STATIONS[:, 0]))
EARTH = 510.0656e6  # square kilometres


class Foreign:
    __geo_interface__ = RING.__geo_interface__


FEATURE = {"type": "Feature", "properties": {}, "geometry": RING.__geo_interface__}


@pytest.mark.parametrize(
    "shape",
    [
        RING,
        shapely.box(0, 0, 8, 8) - shapely.Polygon([(2, 2), (8, 4), (2, 6)]),  # a hole that touches
        shapely.MultiPolygon([shapely.box(0, 0, 1, 1), shapely.box(8, 9, 10, 10)]),
        shapely.LineString([(1, 0), (9, 10)]).buffer(1e-4),
        shapely.Point(3, 4).buffer(1e-3),
    ],
)
def test_areas_are_exact_and_a_plane_averages_to_its_value_at_the_centroid(shape):
    result = estimate(np.c_[Y, np.ones(1500)], X, support=shape)
    assert result.value[1] == pytest.approx(shape.area, rel=1e-12) == result.support_size
    assert abs(result.value[0] - shape.area * shape.centroid.x) < 3 * result.standard_error[0]
    assert result.rows == shapely.intersects(shape, shapely.points(X)).sum()
    assert result.support is shape


@pytest.mark.parametrize("described", [False, True])
def test_the_edge_of_a_shape_costs_a_smooth_y_no_accuracy(described):
    triangle = shapely.Polygon([(0, 0), (10, 0), (0, 10)])
    support = Region(lambda p: p.sum(axis=1) < 10, 0, [10, 10]) if described else triangle
    errors = [
        average(np.cos(x[:, 0] / 2), x, support=support).value - 0.08 * (1 - np.cos(5))
        for x in np.random.default_rng(1).uniform(0, 10, (10, 2000, 2))
    ]
    assert np.abs(errors).max() < 5e-4


@pytest.mark.parametrize(
    ("x", "support"),
    [
        (shapely.points(X), Foreign()),
        (list(shapely.points(X)), RING.__geo_interface__),
        (geopandas.points_from_xy(*X.T, crs=32633), FEATURE),
        (
            geopandas.GeoSeries(shapely.points(X)),
            {"type": "FeatureCollection", "features": [FEATURE]},
        ),
        (geopandas.GeoDataFrame({"y": Y}, geometry=shapely.points(X)), shapely.force_3d(RING)),
    ],
)
def test_points_and_polygons_in_any_form(x, support):
    assert average(Y, x, support=support).value == pytest.approx(average(Y, X, support=RING).value)


def test_adjoining_districts_add_up_and_an_empty_one_is_answered():
    cells = shapely.voronoi_polygons(shapely.multipoints(RNG.uniform(0, 10, (12, 2))))
    districts = geopandas.GeoSeries(shapely.get_parts(cells), index=list("abcdefghijkl"))
    districts = districts.intersection(shapely.box(0, 0, 10, 10)).rename_axis("district")
    kept = ~shapely.intersects_xy(districts["c"], *X.T)
    parts = estimate(Y[kept], X[kept], support=districts)
    whole = estimate(Y[kept], X[kept], support=shapely.box(0, 0, 10, 10))
    assert parts.value.sum() == pytest.approx(whole.value, abs=whole.standard_error)
    assert parts.to_frame().index.equals(districts.index)
    assert parts["c"].rows == 0
    assert parts["c"].weights @ Y[kept] == pytest.approx(parts.value[2])
    assert (
        abs(parts.value[2] - districts["c"].area * districts["c"].centroid.x)
        < 3 * parts.standard_error[2]
    )


def test_districts_for_each_group():
    by, districts = RNG.integers(0, 2, 1500), {"ring": RING, "hole": shapely.box(5, 2, 9, 8)}
    results = average(Y, X, by=by, support=districts)
    alone = average(Y[by == 1], X[by == 1], support=districts)
    np.testing.assert_array_equal(results[1].value, alone.value)
    np.testing.assert_array_equal(results[1, "hole"].weights, alone["hole"].weights)


def test_a_missing_point_is_a_missing_value():
    points = [None, shapely.Point(), *shapely.points(X[2:])]
    with pytest.raises(ValueError, match="x has a missing value in row 0"):
        average(Y, points, support=RING)
    result = average(Y, points, support=RING, nan_policy="omit")
    assert result.value == average(Y[2:], X[2:], support=RING).value


@pytest.mark.parametrize(
    ("x", "support", "message"),
    [
        (X, shapely.Polygon([(0, 0), (9, 9), (9, 0), (0, 9)]), "not a valid polygon"),
        (X, {"road": shapely.LineString(X[:2])}, r"support\['road'\] must be a polygon"),
        (X, geopandas.GeoSeries([RING, None]), r"support\[1\] must be a polygon"),
        (X, {"type": "Feature", "geometry": None}, "support must be a polygon"),
        (X, [RING, RING], "in a dict"),
        (X[:, 0], RING, "two columns"),
        (shapely.buffer(shapely.points(X), 1, quad_segs=1), RING, "row 0 holds a Polygon"),
        (
            geopandas.points_from_xy(*X.T, crs=32633),
            geopandas.GeoSeries([RING], crs=4326),
            "one CRS",
        ),
    ],
)
def test_bad_geometry(x, support, message):
    with pytest.raises((TypeError, ValueError), match=message):
        average(Y, x, support=support)


@pytest.mark.parametrize("support", [([-180, -90], [180, 90]), shapely.box(0, -90, 360, 90), None])
def test_the_whole_globe(support):
    result = average(HEAT, STATIONS, support=support, lonlat=True)
    assert result.value == pytest.approx(20, abs=0.1 if support else 0.4)
    assert result.support_size == pytest.approx(EARTH, rel=1e-6 if support else 0.03)


@pytest.mark.parametrize("turn", [0, 10, 137, -190])
def test_the_date_line_is_no_seam(turn):
    moved = np.c_[(STATIONS[:, 0] + turn + 180) % 360 - 180, STATIONS[:, 1]]
    expected = average(HEAT, STATIONS, support=([170, -5], [240, 5]), lonlat=True)
    west, east = ((side + turn + 180) % 360 - 180 for side in (170, 240))
    result = average(HEAT, moved, support=([west, -5], [east, 5]), lonlat=True)
    assert result.value == pytest.approx(expected.value, abs=0.01) == pytest.approx(32.87, abs=0.4)
    assert result.rows == expected.rows


def test_a_polygon_cut_at_the_date_line_and_a_polar_cap():
    halves = shapely.box(170, -5, 180, 5) | shapely.box(-180, -5, -120, 5)
    results = average(
        HEAT, STATIONS, support={"sea": halves, "cap": ([0, 60], [360, 90])}, lonlat=True
    )
    cap = 30 - 10 * (1 - 0.75**1.5) / (1 - 0.75**0.5)
    assert results.value == pytest.approx([32.87, cap], abs=0.4)


def test_areas_on_the_globe_match_geodesics():
    shape = shapely.Polygon([(10, 20), (60, 75), (-40, 50)]) - shapely.box(5, 40, 15, 50)
    sphere = pyproj.Geod(a=6371.0072, f=0)
    area, _ = sphere.geometry_area_perimeter(
        shapely.geometry.polygon.orient(shape.segmentize(0.05))
    )
    region = Region(lambda points: shapely.contains_xy(shape, points), [-40, 20], [60, 75])
    results = estimate(np.ones(2000), STATIONS, support={1: shape, 2: region}, lonlat=True)
    assert results.value[0] == pytest.approx(area, rel=1e-6)
    assert results.value[1] == pytest.approx(area, rel=0.01)


def test_a_regional_survey_without_an_outline():
    x = np.c_[(RNG.uniform(175, 185, 1500) + 180) % 360 - 180, RNG.uniform(-20, -10, 1500)]
    box = estimate(Y, x, support=([175, -20], [185, -10]), lonlat=True)
    assert estimate(Y, x, lonlat=True).support_size == pytest.approx(box.support_size, rel=0.05)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("reach", "crowd"), [(1, 0), (1, 300), (0.35, 0)])
def test_a_support_that_is_worked_out_fits_on_the_earth(reach, crowd, seed):
    rng = np.random.default_rng(seed)
    x = np.c_[rng.uniform(-180, 180, 300), np.degrees(np.arcsin(rng.uniform(-reach, reach, 300)))]
    x = np.r_[x, rng.uniform([-120, 25], [80, 60], (crowd, 2))]
    result = estimate(np.ones(len(x)), x, lonlat=True)
    assert 0.9 * reach * EARTH < result.value <= reach * EARTH
    assert result.weights.sum() == pytest.approx(result.support_size)
    assert result.variance_components["support"] > 0


def test_a_population_on_the_globe():
    result = average(HEAT, STATIONS, support=Population([[180, 0], [-180, 60]]), lonlat=True)
    assert result.value == pytest.approx((30 + 7.5) / 2, abs=0.5)


def test_a_geographic_crs_means_the_globe():
    points, north = geopandas.points_from_xy(*STATIONS.T, crs=4326), shapely.box(-180, 0, 180, 90)
    assert estimate(HEAT, points, support=north).support_size == pytest.approx(EARTH / 2)
    assert estimate(HEAT, points, support=north, lonlat=False).support_size == pytest.approx(32400)
    halves = geopandas.GeoSeries([north], crs="OGC:CRS84")
    assert estimate(HEAT, STATIONS, support=halves).support_size == pytest.approx(EARTH / 2)
    assert estimate(HEAT, points, support=halves).support_size == pytest.approx(EARTH / 2)


@pytest.mark.parametrize(
    "names", [["lon", "lat"], ["Latitude", "Longitude"], ["site_lng", "LAT_DD"]]
)
def test_columns_labelled_as_degrees_ask_for_a_choice(names):
    x = pd.DataFrame(X, columns=names)
    with pytest.raises(ValueError, match="Pass lonlat=True"):
        average(Y, x)
    assert (
        average(Y, x, lonlat=False).value == average(Y, x.set_axis(["long", "late"], axis=1)).value
    )


@pytest.mark.parametrize(
    ("x", "support", "message"),
    [
        (STATIONS[:, ::-1], None, "latitudes from -90 to 90"),
        (pd.DataFrame(STATIONS / 2, columns=["lat", "lon"]), None, "longitude and then latitude"),
        (STATIONS[:, 0], None, "two columns"),
        (geopandas.points_from_xy(*STATIONS.T, crs=32633), None, "not in degrees"),
        (STATIONS, ([0, 0], [10, 100]), "latitudes from -90 to 90"),
        (STATIONS, ([0, 0], [400, 10]), "360 degrees"),
        (STATIONS, ([0, 10], [10, None]), "all four bounds"),
    ],
)
def test_bad_degrees(x, support, message):
    with pytest.raises(ValueError, match=message):
        average(HEAT, x, support=support, lonlat=True)


@pytest.mark.parametrize("scale", [1e-170, 1e-150, 1e150, 1e160])
@pytest.mark.parametrize("shape", [RING, shapely.LineString([(1, 0), (9, 10)]).buffer(0.1)])
def test_a_polygon_at_any_scale(shape, scale):
    scaled = shapely.transform(shape, lambda points: points * scale)
    result, expected = average(Y, X * scale, support=scaled), average(Y, X, support=shape)
    assert result.value == pytest.approx(expected.value, abs=0.3 * expected.standard_error)
    assert result.rows == expected.rows
    if 1e-160 < scale < 1e160:
        assert estimate(Y, X * scale, support=scaled).value / scale**2 == pytest.approx(
            result.value * shape.area
        )
    else:
        with pytest.raises(ValueError, match="rescale"):
            estimate(Y, X * scale, support=scaled)


@pytest.mark.parametrize("seed", range(20))
def test_the_figures_of_blocks_match_those_of_intersections(seed):
    """Whole numbers put many corners and edges on the lines between blocks."""
    corners = shapely.multipoints(np.random.default_rng(seed).integers(0, 9, (2, 6, 2)))
    shape = shapely.symmetric_difference(*shapely.convex_hull(corners))
    shares, centroids = enclosed(_path(rings_of(shape)), np.array([[0.0, 0], [8, 8]]))
    east, north = 2 * np.indices((4, 4)).reshape(2, -1)
    cut = shapely.intersection(shape, shapely.box(east, north, east + 2, north + 2))
    np.testing.assert_allclose(shares * shape.area, shapely.area(cut), atol=1e-8)
    expected = shapely.get_coordinates(shapely.centroid(cut[shares > 0]))
    np.testing.assert_allclose(centroids[shares > 0], expected, atol=1e-8)


@pytest.mark.parametrize(
    "support",
    [
        lambda turn: ([155 + turn, -15], [205 + turn, 55]),
        lambda turn: shapely.Polygon([(155 + turn, -15), (205 + turn, -10), (180 + turn, 55)]),
        lambda turn: Population(X[:200] * 5 + [155 + turn, 0]),
        lambda turn: Region(
            lambda p: p[:, 1] < p[:, 0] - turn - 150, [155 + turn, 0], [205 + turn, 55]
        ),
    ],
)
def test_turning_the_globe_changes_nothing(support):
    y, x = np.sin(X[:, 0]) + 0.05 * (Y - X[:, 0]), X * [6, 8] + [150, -20]
    first, *others = (
        average(
            y,
            np.c_[(x[:, 0] + turn + 180) % 360 - 180, x[:, 1]],
            support=support(turn),
            lonlat=True,
        )
        for turn in (0, -37, -100)
    )
    for other in others:
        assert other.confidence_interval() == pytest.approx(first.confidence_interval(), abs=1e-7)
