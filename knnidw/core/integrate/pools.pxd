# cython: cdivision=True
#
# Pools: sites that lie close together, as seen from afar.
#
# A node hears from its twelve nearest pools on a grid whose side is a fraction of its distance
# from the rows. So bursts, tracks and drill holes cannot crowd out the rows on its other sides.
# The sites are the finest pools, and come first. A coarser pool is a run of them.

from libc.math cimport frexp, ldexp
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from ..host cimport OK, Host, give_back, take, take_doubles
from ..kdtree.neighbours cimport MAX_NEIGHBOURS, close_tree, find_neighbours, open_tree
from ..kdtree.tree cimport Tree
from ..runtime.arrays cimport Interval, extent
from ..sort.cache_sort cimport Pairs
from .nodes cimport KEY_BITS, Lattice, keyed_columns, sorted_keys
from .sites cimport Sites, rows_at


# The cube on which keys are taken, and the sites' keys in it.
cdef struct Grid:
    double side
    size_t d
    double* keys

cdef struct Pools:
    size_t count
    double* points
    double* inverse_rows  # the share of the nugget that is left in a pool's mean
    int32_t* firsts  # of the sites in each of the coarser pools
    int32_t* ends
    double places  # how many the nodes tell apart: the harmonic mean of their levels' sizes

# For each of some places.
cdef struct Neighbours:
    size_t size
    int32_t* pools
    double* distances  # from the nearest site
    float* coefficients  # that of the nearest is what the others leave of 1


cdef inline Pairs lay_grid(
    Host* host, Grid* grid, const double* x, size_t n, size_t d, Lattice nodes
) noexcept nogil:
    """Over the nodes and rows, and returns the rows' keys. One wild value must not coarsen it."""
    cdef Interval rows = extent(x, n * d), span = extent(nodes.points, nodes.count * d)
    cdef double margin = span.high - span.low + 1e-9
    cdef size_t beyond = n * d, i
    while beyond > n * d // 64:
        beyond = 0
        for i in range(n * d):
            beyond += (x[i] < span.low - margin) + (x[i] > span.high + margin)
        margin *= 8
    span.low = max(min(rows.low, 0.0), span.low - margin)
    span.high = min(max(rows.high, 1.0), span.high + margin)
    # Shifted a little, so that no row of a regular grid lies on the wall between two cells.
    grid.side, grid.d = 1.0101 * (span.high - span.low), d
    return sorted_keys(host, x, n, d, span.low - 0.0037 * grid.side, grid.side)


cdef inline size_t level_for(const Grid* grid, double side) noexcept nogil:
    """How often the finest cells' side can be doubled without passing `side`."""
    cdef int exponent = 0, bits = KEY_BITS // keyed_columns(grid.d)
    frexp(max(side / grid.side, 1e-30), &exponent)
    return min(max(exponent - 1 + bits, 0), bits)


cdef inline size_t find_runs(
    const Grid* grid, size_t count, size_t level, int32_t* starts
) noexcept nogil:
    """Of the keys that share a cell. Returns their number, and writes one start more."""
    cdef size_t shift = level * keyed_columns(grid.d), runs = 0, i
    cdef int64_t cell, last = -1
    for i in range(count):
        cell, starts[runs] = <int64_t>grid.keys[i] >> shift, <int32_t>i
        runs += cell != last
        last = cell
    starts[runs] = <int32_t>count
    return runs


cdef inline void pool_rows(
    Host* host, Sites* sites, Grid* grid, const double* x, Pairs sorted, size_t n, double side
) noexcept nogil:
    """Makes sites of the rows of x in the order of their keys, on a grid of up to this side."""
    cdef int32_t* starts = <int32_t*>take(host, n + 1, sizeof(int32_t))
    cdef size_t d = grid.d, level = level_for(grid, side), site, i, j
    if host.status != OK:
        return
    grid.keys = sorted.keys
    cdef size_t count = find_runs(grid, n, level, starts)
    while count < min(n, <size_t>MAX_NEIGHBOURS) and level > 0:
        level -= 1
        count = find_runs(grid, n, level, starts)
    sites[0] = Sites(
        count, d, take_doubles(host, count * d), starts, sorted.values, NULL, NULL, 0, 1, False
    )
    cdef double total
    for site in range(count if host.status == OK else 0):
        grid.keys[site] = grid.keys[starts[site]]
        for j in range(d):
            total = 0
            for i in range(<size_t>starts[site], <size_t>starts[site + 1]):
                total += x[<int32_t>sorted.values[i] * d + j]
            sites.points[site * d + j] = total / rows_at(sites, site)


cdef inline Neighbours take_neighbours(Host* host, size_t places, size_t size) noexcept nogil:
    size = min(size, <size_t>MAX_NEIGHBOURS)
    return Neighbours(
        size, <int32_t*>take(host, places * size, sizeof(int32_t)), take_doubles(host, places), NULL
    )


cdef inline void take_coefficients(Host* host, Neighbours* table, size_t places) noexcept nogil:
    table.coefficients = <float*>take(host, places * table.size, sizeof(float))


cdef inline void pool_values(
    const Pools* pools, size_t sites, double* values, size_t stride
) noexcept nogil:
    """Continues the sites' values with each coarser pool's mean of them."""
    cdef size_t pool, site
    cdef double total
    for pool in range(pools.count - sites):
        total = 0
        for site in range(<size_t>pools.firsts[pool], <size_t>pools.ends[pool]):
            total += values[site * stride]
        values[(sites + pool) * stride] = total / (pools.ends[pool] - pools.firsts[pool])


cdef inline void search_level(
    Host* host, Pools* pools, size_t sites, size_t first, size_t end, size_t d,
    const Lattice* nodes, Neighbours* near, double least, double most,
) noexcept nogil:
    """Gives the pools from `first` to `end` to the nodes whose distance lies in a range."""
    cdef size_t count = 0, size = near.size, node, j
    for node in range(nodes.count):
        count += least <= near.distances[node] < most
    if count == 0:
        return
    cdef double coarsening = (1.0 / (end - first) - 1.0 / sites) * count / nodes.count
    pools.places = 1 / (1 / pools.places + coarsening)
    cdef double* points = take_doubles(host, count * d)
    cdef int32_t* found = <int32_t*>take(host, count * size, sizeof(int32_t))
    cdef Tree tree, queries
    count = 0
    for node in range(nodes.count if host.status == OK else 0):
        if least <= near.distances[node] < most:
            memcpy(points + count * d, nodes.points + node * d, d * sizeof(double))
            count += 1
    open_tree(host, &tree, pools.points + first * d, end - first, d)
    open_tree(host, &queries, points, count, d)
    find_neighbours(host, &tree, &queries, size, found, points)
    close_tree(host, &tree)
    close_tree(host, &queries)
    give_back(host, points, count * d, sizeof(double))
    for node in range(nodes.count if host.status == OK else 0):
        if least <= near.distances[node] < most:
            for j in range(size):
                near.pools[node * size + j] = <int32_t>first + found[j]
            found += size


cdef inline void open_pools(
    Host* host, Pools* pools, const Sites* sites, const Grid* grid, const Lattice* nodes,
    Neighbours* near, double widest_side,
) noexcept nogil:
    """Moves each node far enough from the sites on to coarser pools.

    A level is skipped unless it joins many of the pools before it.
    """
    cdef size_t[KEY_BITS + 1] levels
    cdef size_t used = 0, count = sites.count, total = count, d = sites.d, runs, level, i, j
    cdef int32_t* starts = <int32_t*>take(host, sites.count + 1, sizeof(int32_t))
    if host.status != OK:
        return
    widest_side = min(widest_side, extent(near.distances, nodes.count).high / 3)
    for level in range(level_for(grid, widest_side), 0, -1):
        runs = find_runs(grid, sites.count, level, starts)
        if runs > 0.7 * sites.count:
            break
        if runs >= MAX_NEIGHBOURS and (used == 0 or 0.7 * runs > count):
            total, count, used = total + runs, runs, used + 1
        if used > 0 and runs >= MAX_NEIGHBOURS:  # of like levels, the finest serves most nodes
            total, count, levels[used - 1] = total + runs - count, runs, level
    cdef double* points = take_doubles(host, total * d) if used else sites.points
    pools[0] = Pools(
        total, points, take_doubles(host, total),
        <int32_t*>take(host, total - sites.count, sizeof(int32_t)),
        <int32_t*>take(host, total - sites.count, sizeof(int32_t)), sites.count,
    )
    if host.status != OK:
        return
    for i in range(sites.count):
        pools.inverse_rows[i] = 1 / rows_at(sites, i)
    if used == 0:
        return
    cdef size_t[KEY_BITS + 2] offsets
    offsets[0] = 0
    for j in range(used):
        runs = find_runs(grid, sites.count, levels[j], starts)
        memcpy(pools.firsts + offsets[j], starts, runs * sizeof(int32_t))
        memcpy(pools.ends + offsets[j], starts + 1, runs * sizeof(int32_t))
        offsets[j + 1] = offsets[j] + runs
    memcpy(pools.points, sites.points, sites.count * d * sizeof(double))
    for j in range(d):
        pool_values(pools, sites.count, pools.points + j, d)
    pool_values(pools, sites.count, pools.inverse_rows, 1)
    for i in range(total - sites.count):
        pools.inverse_rows[sites.count + i] /= pools.ends[i] - pools.firsts[i]
    cdef double most = 1e300, least
    for j in range(used):
        least = ldexp(3 * grid.side, <int>levels[j] - <int>(KEY_BITS // keyed_columns(d)))
        search_level(
            host, pools, sites.count, sites.count + offsets[j], sites.count + offsets[j + 1], d,
            nodes, near, least, most,
        )
        most = least
