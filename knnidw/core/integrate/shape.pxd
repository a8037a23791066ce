# cython: cdivision=True
#
# An unknown support in space, from the hull of the sites.
#
# The hull is too small, and the sites on its edge say by how much. Each would have lain outside
# the hull of the others, so each stands for one more cell (the Good-Turing argument).

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

from ..host cimport OK, Host, take, take_doubles
from ..kdtree.neighbours cimport close_tree, find_neighbours, open_tree
from ..kdtree.tree cimport Tree
from ..runtime.arrays cimport Interval, column_extent, dot, fill, sum_of
from ..runtime.elementary cimport exponential
from .hull cimport Hull, large_radius, remove_balls
from .nodes cimport Lattice
from .pools cimport Grid, Neighbours, find_runs, take_neighbours
from .sites cimport Sites
from .variance cimport beyond_chance


cdef inline double share_within(const double* gaps, size_t count) noexcept nogil:
    """Of an edge site's cell. Random sites' gaps vary by a third or more, and then it is none."""
    cdef double mean = sum_of(gaps, count) / count
    return max(0.3 - sqrt(abs(dot(gaps, gaps, count) / count / (mean * mean) - 1)), 0.0)


cdef inline double thinning(const Hull* hull, double within) noexcept nogil:
    """How many times sparser than the rest the sites are at the edge, beyond chance.

    Where the density is even, the inner sites lie as near to the edge as the nodes do.
    """
    cdef Host* host = hull.host
    cdef const Sites* sites = hull.sites
    cdef size_t d = sites.d, count = 0, i
    cdef double* points = take_doubles(host, sites.count * d)
    cdef Neighbours edge = take_neighbours(host, max(sites.count, hull.nodes.count), 1)
    cdef double volume = 0, rim = 0, inner = 0, seen = 0, squares = 0, nearness, weight
    cdef Tree tree, nodes
    for i in range(sites.count if host.status == OK else 0):
        memcpy(points + count * d, sites.points + i * d, d * sizeof(double))
        count += hull.on_edge[i]
    if count == 0:
        return 1
    open_tree(host, &tree, points, count, d)
    open_tree(host, &nodes, hull.nodes.points, hull.nodes.count, d)
    find_neighbours(host, &tree, &nodes, 1, edge.pools, edge.distances)
    for i in range(hull.nodes.count if host.status == OK else 0):
        weight = hull.within[i] * hull.nodes.volumes[i]
        nearness = max(1 - edge.distances[i] / hull.large, 0.0)
        volume, rim = volume + weight, rim + weight * nearness
        squares += weight * nearness * nearness
    close_tree(host, &nodes)
    find_neighbours(host, &tree, hull.tree, 1, edge.pools, edge.distances)
    for i in range(sites.count if host.status == OK else 0):
        weight = within if hull.on_edge[i] else 1
        nearness = max(1 - edge.distances[i] / hull.large, 0.0)
        inner, seen = inner + weight, seen + weight * nearness
    rim, squares = rim / (volume + 1e-300), squares / (volume + 1e-300)
    cdef double missing = max(rim * inner - seen, 0.0), variance = inner * (squares - rim * rim)
    cdef double slope = beyond_chance(missing, variance, 1.3) * missing / (variance + 1e-9)
    return exponential(slope * (1 - rim))


cdef inline void measure_edge(
    const Hull* hull, const Grid* grid, double within, double* cells
) noexcept nogil:
    """Turns the sites' volumes within the hull into the cell that each one on the edge adds.

    A cell is the volume for each inner site, among a few dozen sites around it.
    """
    cdef size_t count = hull.sites.count, level = 0, runs = count, run, site
    cdef int32_t* starts = <int32_t*>take(hull.host, count + 1, sizeof(int32_t))
    cdef double total = sum_of(cells, count), inner = 1, volume
    if starts == NULL:
        return
    while runs > max(count // 24, <size_t>1):
        runs, level = find_runs(grid, count, level, starts), level + 1
    for site in range(count):
        inner += within if hull.on_edge[site] else 1
    cdef double usual = total / inner
    for run in range(runs):
        inner, volume = 8, 8 * usual
        for site in range(<size_t>starts[run], <size_t>starts[run + 1]):
            inner, volume = inner + (within if hull.on_edge[site] else 1), volume + cells[site]
        for site in range(<size_t>starts[run], <size_t>starts[run + 1]):
            cells[site] = hull.on_edge[site] * (1 - within) * volume / inner


cdef inline void add_unsure(
    double* unsure, double* volumes, size_t count, double error
) noexcept nogil:
    """Spreads the square of `error` over the sites in proportion to `volumes`, which it clears."""
    cdef double scale = error * error / (sum_of(volumes, count) + 1e-300)
    cdef size_t site
    for site in range(count):
        unsure[site] += scale * volumes[site]
        volumes[site] = 0


cdef inline bint trim_to_hull(
    Host* host, Lattice* nodes, const Sites* sites, const Tree* tree, const Grid* grid,
    const Neighbours* nearest, const double* gaps, const double* reaches, double* unsure,
) noexcept nogil:
    """Returns False if the box stays, which is the more precise where the sites fill it.

    Adds to `unsure` the variance of the volume that each site stands for. Sites that thin out have
    no edge to find: for them `reaches` is given, and all within a site's reach is kept too.
    """
    cdef size_t d = sites.d, count = sites.count, kept = 0, node, site, column
    cdef Hull hull = Hull(
        host, sites, tree, nodes, nearest[0], 0,
        <uint8_t*>take(host, count, 1), <uint8_t*>take(host, nodes.count, 1),
    )
    cdef double* cells = take_doubles(host, 3 * count)
    cdef Lattice shape = Lattice(
        0, take_doubles(host, (nodes.count + count) * d), take_doubles(host, nodes.count + count)
    )
    cdef double distance
    if host.status == OK:
        hull.large = large_radius(&hull, sum_of(gaps, count) / count)
        remove_balls(&hull)
    if host.status != OK:
        return False
    cdef double* removed = cells + count
    cdef double* bare = removed + count  # within the hull, but nearly as empty as a large ball
    fill(cells, 3 * count, 0)
    for node in range(nodes.count):
        site, distance = nearest.pools[node * nearest.size], nearest.distances[node]
        if hull.within[node]:
            cells[site] += nodes.volumes[node]
            bare[site] += nodes.volumes[node] * (distance > 0.62 * hull.large) * (reaches == NULL)
        elif reaches != NULL and distance < reaches[site]:
            hull.within[node] = True
            bare[site] += nodes.volumes[node]
        else:
            removed[site] += nodes.volumes[node]
    cdef double error = 4 * sum_of(bare, count)  # as they are only the middle of a likely hole
    if reaches != NULL:
        error = min(sum_of(bare, count), 4 * sum_of(removed, count))
    add_unsure(unsure, bare, count, error)
    if reaches != NULL:
        memset(hull.on_edge, 0, count)
    cdef double within = share_within(gaps, count)
    measure_edge(&hull, grid, within, cells)
    # The cells' own neighbourhoods show about half of it. How far it goes on beyond is a guess.
    cdef double growth = 1 + (thinning(&hull, within) - 1) / 2
    for site in range(count):
        kept += 1 - hull.on_edge[site]  # clang 14 crashes on `not` here, for AVX-512
        cells[site] *= growth
    # The hull and its edge are random too, which makes the error a third more than the cells'.
    cdef double squares = dot(cells, cells, count) + 1e-300
    cdef double grown = 2 * (1 - 1 / growth) * sum_of(cells, count)
    cdef double variance = 1.3 * count / (kept + 1.0) * squares + grown * grown
    cdef double spanned = 1  # the box's margin beyond the sites is no evidence against it
    cdef Interval side
    for column in range(d):
        side = column_extent(sites.points + column, count, d)
        spanned *= side.high - side.low
    cdef double shortfall = sum_of(removed, count) - max(sum_of(cells, count), 1 - spanned)
    if shortfall <= 2.3 * sqrt(variance) + 0.1 * (1 - spanned) or kept < 3:
        add_unsure(unsure, removed, count, max(shortfall, 0.0))
        return False
    for node in range(nodes.count):
        memcpy(shape.points + shape.count * d, nodes.points + node * d, d * sizeof(double))
        shape.volumes[shape.count] = nodes.volumes[node]
        shape.count += hull.within[node]
    for site in range(count):
        memcpy(shape.points + shape.count * d, sites.points + site * d, d * sizeof(double))
        shape.volumes[shape.count] = cells[site]
        shape.count += hull.on_edge[site]
        unsure[site] += variance / squares * cells[site] * cells[site]
    nodes[0] = shape
    return True
