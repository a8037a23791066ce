# cython: cdivision=True
#
# The hull of the sites: what is left of their box once the large empty balls are removed.

from libc.math cimport sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from ..host cimport OK, Host, give_back, take_doubles
from ..kdtree.neighbours cimport close_tree, find_neighbours, open_tree
from ..kdtree.tree cimport Tree
from ..runtime.elementary cimport exponential, logarithm
from .nodes cimport Lattice, lay_nodes
from .pools cimport Neighbours, take_neighbours
from .sites cimport Sites


cdef struct Hull:
    Host* host
    const Sites* sites
    const Tree* tree  # of the sites
    const Lattice* nodes  # of the box
    Neighbours nearest  # sites to each node
    double large  # radius
    uint8_t* on_edge  # for each site
    uint8_t* within  # for each node


cdef inline double squared_distance(const double* a, const double* b, size_t d) noexcept nogil:
    cdef double total = 0
    cdef size_t j
    for j in range(d):
        total += (a[j] - b[j]) * (a[j] - b[j])
    return total


cdef inline double large_radius(const Hull* hull, double gap) noexcept nogil:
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
    cdef double limit = logarithm(gap) + margin, total, volume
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
    close_tree(host, &queries)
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
    close_tree(host, &tree)
    close_tree(host, &queries)
    give_back(host, balls, centres.count * (d + 1), sizeof(double))
    give_back(host, lifted, hull.nodes.count * (d + 1), sizeof(double))
    give_back(host, centres.points, centres.count * d, sizeof(double))
    for i in range(hull.nodes.count if host.status == OK else 0):
        hull.within[i] = covering.distances[i] >= widest
