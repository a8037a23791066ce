# cython: cdivision=True
#
# An unknown support is what is left of the rows' box once the large empty balls are removed.
#
# That hull is too small, and the sites that touch those balls say by how much. Each would have
# lain outside the hull of the others, so each stands for one more cell (the Good-Turing argument).

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

from ..host cimport OK, Host, take, take_doubles
from ..kdtree.neighbours cimport find_neighbours, open_tree
from ..kdtree.tree cimport Tree
from ..runtime.arrays cimport Interval, column_extent, dot, fill, sum_of
from ..runtime.elementary cimport exponential, logarithm
from .nodes cimport Lattice, lay_nodes
from .pools cimport Grid, Neighbours, find_runs, take_neighbours
from .sites cimport Sites


cdef struct Hull:
    Host* host
    const Sites* sites
    const Tree* tree  # of the sites
    const Lattice* nodes  # of the box
    Neighbours nearest  # site to each node
    double large  # radius
    uint8_t* on_edge  # for each site
    uint8_t* within  # for each node


cdef inline double squared_distance(const double* a, const double* b, size_t d) noexcept nogil:
    cdef double total = 0
    cdef size_t j
    for j in range(d):
        total += (a[j] - b[j]) * (a[j] - b[j])
    return total


cdef inline double large_radius(const Hull* hull) noexcept nogil:
    """The least radius that chance would not reach, to judge by the gaps below it.

    Around separate clusters the gaps grow with the radius, so it grows until it spans them.
    """
    cdef size_t count = hull.nodes.count, node
    cdef double* logs = take_doubles(hull.host, count)
    if logs == NULL:
        return 1
    for node in range(count):
        logs[node] = logarithm(hull.nearest.distances[node])
    # The widest of n random gaps is about log n times their geometric mean, in volume.
    cdef double margin = (1.5 * logarithm(logarithm(hull.sites.count))) / hull.sites.d
    cdef double limit = sum_of(logs, count) / count, total, volume
    for _ in range(24):
        total = volume = 1e-300
        for node in range(count):
            total += hull.nodes.volumes[node] * logs[node] if logs[node] <= limit else 0
            volume += hull.nodes.volumes[node] if logs[node] <= limit else 0
        if abs(total / volume + margin - limit) < 0.01:
            break
        limit = total / volume + margin
    return 1.4 * exponential(limit)


cdef inline void remove_balls(Hull* hull) noexcept nogil:
    """Marks the sites on the edge and the nodes within the hull."""
    cdef Host* host = hull.host
    cdef size_t d = hull.sites.d, count = 0, i
    cdef double side = 1 + 2.6 * hull.large, wanted = 1, widest = 0, radius
    for _ in range(d):
        wanted *= 2 * side / hull.large
    cdef Lattice centres = lay_nodes(host, NULL, 0, d, min(wanted, 4.0 * hull.nodes.count))
    cdef Neighbours near = take_neighbours(host, centres.count, 2)
    cdef double* balls = take_doubles(host, centres.count * (d + 1))
    cdef double* lifted = take_doubles(host, hull.nodes.count * (d + 1))
    cdef Neighbours covering = take_neighbours(host, hull.nodes.count, 1)
    cdef Tree tree, queries
    for i in range(centres.count * d if host.status == OK else 0):
        centres.points[i] = 0.5 + side * (centres.points[i] - 0.5)
    open_tree(host, &queries, centres.points, centres.count, d)
    find_neighbours(host, hull.tree, &queries, 2, near.pools, near.distances)
    if host.status != OK:
        return
    memset(hull.on_edge, 0, hull.sites.count)
    for i in range(centres.count):
        # A ball is judged without the site that it touches, as if that were left out.
        radius = squared_distance(
            centres.points + i * d, hull.sites.points + near.pools[2 * i + 1] * d, d
        )
        if radius >= hull.large * hull.large:
            hull.on_edge[near.pools[2 * i]] = True
            memcpy(balls + count * (d + 1), centres.points + i * d, d * sizeof(double))
            balls[count * (d + 1) + d] = near.distances[i]
            widest, count = max(widest, near.distances[i]), count + 1
    memset(hull.within, 1, hull.nodes.count)
    if count == 0:
        return
    # Lifted by one dimension, "inside any of these balls" is a query for the nearest point.
    for i in range(count):
        radius = balls[i * (d + 1) + d]
        balls[i * (d + 1) + d] = sqrt((widest - radius) * (widest + radius))
    for i in range(hull.nodes.count):
        memcpy(lifted + i * (d + 1), hull.nodes.points + i * d, d * sizeof(double))
        lifted[i * (d + 1) + d] = 0
    open_tree(host, &tree, balls, count, d + 1)
    open_tree(host, &queries, lifted, hull.nodes.count, d + 1)
    find_neighbours(host, &tree, &queries, 1, covering.pools, covering.distances)
    for i in range(hull.nodes.count if host.status == OK else 0):
        hull.within[i] = covering.distances[i] >= widest


cdef inline void measure_edge(
    const Hull* hull, const Grid* grid, const double* gaps, double* cells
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
    # Random sites' gaps vary by a third or more. On a grid they do not, and part of an edge site's
    # cell is in the hull already.
    cdef double mean_gap = sum_of(gaps, count) / count
    cdef double variation = dot(gaps, gaps, count) / count / (mean_gap * mean_gap) - 1
    cdef double within = max(0.3 - sqrt(abs(variation)), 0.0)
    for site in range(count):
        inner += within if hull.on_edge[site] else 1
    cdef double usual = total / inner
    for run in range(runs):
        inner, volume = 8, 8 * usual
        for site in range(<size_t>starts[run], <size_t>starts[run + 1]):
            inner, volume = inner + (within if hull.on_edge[site] else 1), volume + cells[site]
        for site in range(<size_t>starts[run], <size_t>starts[run + 1]):
            cells[site] = hull.on_edge[site] * (1 - within) * volume / inner


cdef inline void add_doubt(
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
    const Neighbours* nearest,
    const double* gaps, const double* reaches, double* unsure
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
    cdef double distance, cut
    if host.status == OK:
        hull.large = large_radius(&hull)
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
    for node in range(0, nodes.count, 2):  # the edge parts a pair of nodes, and so cuts their cell
        if hull.within[node] != hull.within[node + 1]:
            cut = 0.35 * nodes.volumes[node] * nodes.volumes[node]
            unsure[nearest.pools[node * nearest.size]] += cut
    cdef double error = 4 * sum_of(bare, count)  # as they are only the middle of a likely hole
    if reaches != NULL:
        error = min(sum_of(bare, count), 4 * sum_of(removed, count))
    add_doubt(unsure, bare, count, error)
    if reaches != NULL:
        memset(hull.on_edge, 0, count)
    measure_edge(&hull, grid, gaps, cells)
    for site in range(count):
        kept += not hull.on_edge[site]
    # The hull and its edge are random too, which makes the error a third more than the cells'.
    cdef double inflation = 1.3 * count / (kept + 1.0)
    cdef double variance = inflation * dot(cells, cells, count)
    cdef double spanned = 1  # the box's margin beyond the sites is no evidence against it
    cdef Interval side
    for column in range(d):
        side = column_extent(sites.points + column, count, d)
        spanned *= side.high - side.low
    cdef double shortfall = sum_of(removed, count) - max(sum_of(cells, count), 1 - spanned)
    if shortfall <= 2.3 * sqrt(variance) or kept < 3:
        add_doubt(unsure, removed, count, max(shortfall, 0.0))
        return False
    for node in range(nodes.count):
        memcpy(shape.points + shape.count * d, nodes.points + node * d, d * sizeof(double))
        shape.volumes[shape.count] = nodes.volumes[node]
        shape.count += hull.within[node]
    for site in range(count):
        memcpy(shape.points + shape.count * d, sites.points + site * d, d * sizeof(double))
        shape.volumes[shape.count] = cells[site]
        shape.count += hull.on_edge[site]
        unsure[site] += inflation * cells[site] * cells[site]
    nodes[0] = shape
    return True
