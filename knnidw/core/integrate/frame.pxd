# cython: cdivision=True
#
# The rows that serve a support in space, in coordinates that put the support in the unit cube.

from libc.math cimport isfinite
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from ..host cimport OK, Host, stopped, take, take_doubles
from ..kdtree.neighbours cimport close_tree, find_neighbours, open_tree
from ..kdtree.tree cimport Tree
from ..runtime.arrays cimport Interval, column_extent, count_below, count_up_to
from ..runtime.elementary cimport exponential, logarithm, nearest_integer
from ..sort.cache_sort cimport Pairs, take_pairs
from ..sort.sort cimport sort_into
from .ends cimport Ends, find_ends
from .hull cimport squared_distance
from .nodes cimport Lattice, lay_nodes, nodes_wanted
from .pools cimport Grid, Neighbours, lay_grid, pool_rows, take_neighbours
from .problem cimport NO_SHAPE, Problem, bounds_of, part_at, refuse
from .sites cimport Sites, is_in_range, keep_sites, pool_ties, row_at
from .survey cimport FEW


# A side of a box that was worked out, as shares of the box.
cdef struct GuessedSide:
    size_t column
    Interval outer  # where its outermost rows lie
    double error

cdef struct Frame:
    double* points  # those that serve come first
    int32_t* rows
    size_t count
    double widest  # range of a column, over all rows
    Lattice nodes
    Interval* sides  # of the cube, in the caller's coordinates
    GuessedSide* guesses
    size_t guess_count
    size_t unknown_bounds


cdef inline double in_unit(double value, Interval side) noexcept nogil:
    """Rounded, so that a grid gives the same bits in any units."""
    cdef double share = (value / 2 - side.low / 2) / (side.high / 2 - side.low / 2)
    return nearest_integer(min(max(share, -1e9), 1e9) * 68719476736.0) / 68719476736.0


cdef inline bint guess_side(
    Host* host, Frame* frame, const Problem* problem, size_t column, Pairs room
) noexcept nogil:
    cdef Interval* side = frame.sides + column
    cdef Sites levels
    cdef Ends ends
    cdef size_t i
    for i in range(problem.n):
        frame.points[i] = problem.x[i * problem.d + column]
    sort_into(host, frame.points, NULL, problem.n, room)
    pool_ties(host, &levels, room, problem.n, 0)
    if stopped(host, 0):
        return False
    keep_sites(
        &levels, count_below(levels.points, levels.count, side.low),
        count_up_to(levels.points, levels.count, side.high),
    )
    if levels.count < 2:
        return refuse(problem, NO_SHAPE)
    if not is_in_range(host, &levels):
        return False
    find_ends(&ends, &levels, side[0], problem.d)
    side[0] = ends.bounds
    part_at(problem, 0).strays += ends.strays
    for i in range(ends.guess_count):
        frame.guesses[frame.guess_count] = GuessedSide(
            column,
            Interval(
                in_unit(levels.points[ends.guesses[i].first], side[0]),
                in_unit(levels.points[ends.guesses[i].end - 1], side[0]),
            ),
            ends.guesses[i].error / (side.high - side.low),
        )
        frame.guess_count += 1
    return True


cdef inline bint find_box(Host* host, Frame* frame, const Problem* problem) noexcept nogil:
    cdef double* bounds = bounds_of(part_at(problem, 0))
    cdef size_t d = problem.d, column
    for column in range(d):
        frame.sides[column] = Interval(problem.lower[column], problem.upper[column])
        frame.unknown_bounds += (not isfinite(bounds[column])) + (not isfinite(bounds[d + column]))
    if frame.unknown_bounds == 0:
        return True
    frame.guesses = <GuessedSide*>take(host, frame.unknown_bounds, sizeof(GuessedSide))
    cdef Pairs room = take_pairs(host, problem.n)
    for column in range(d):
        if not (isfinite(bounds[column]) and isfinite(bounds[d + column])):
            if host.status != OK or not guess_side(host, frame, problem, column, room):
                return False
            bounds[column], bounds[d + column] = frame.sides[column].low, frame.sides[column].high
    return True


cdef inline void find_cube(Frame* frame, const Problem* problem) noexcept nogil:
    """The least one that holds the caller's nodes and a row."""
    cdef size_t d = problem.d, count = problem.nodes.starts[problem.part_count], column, i
    cdef double half = 1e-300
    cdef Interval* side
    for column in range(d):
        side = frame.sides + column
        side[0] = column_extent(problem.nodes.points + column, count, d)
        half = max(half, side.high / 2 - side.low / 2)
        for i in range(problem.n if count == 1 or problem.nodes.dimension == 0 else 0):
            half = max(half, abs(problem.x[i * d + column] / 2 - side.low / 2))
    for column in range(d):
        frame.sides[column].high = frame.sides[column].low + 2 * half


cdef inline bint is_in_box(const Frame* frame, const double* row, size_t d) noexcept nogil:
    """Or as near it as 0.3 in a float32 is to 0.3."""
    cdef Interval side
    cdef double slack
    cdef size_t column
    for column in range(d):
        side = frame.sides[column]
        slack = min(1.2e-7 * max(-side.low, side.high), 2e-4 * (side.high / 2 - side.low / 2))
        if not side.low - slack <= row[column] <= side.high + slack:
            return False
    return True


cdef inline bint has_few_places(const double* points, size_t n, size_t d) noexcept nogil:
    cdef (const double*)[FEW] seen
    cdef size_t count = 0, i, j
    for i in range(n):
        j = 0
        while j < count and squared_distance(points + i * d, seen[j], d) > 1e-10:
            j += 1
        seen[j], count = points + i * d, max(count, j + 1)
        if count == FEW:
            return False
    return True


cdef inline void admit_outsiders(
    Host* host, Frame* frame, size_t n, size_t d, size_t dimension
) noexcept nogil:
    """y may jump at the edge, so places outside serve only where those inside leave a wide gap."""
    cdef size_t inside = frame.count, node, row, i, j
    cdef const double* outside = frame.points + inside * d
    cdef bint few = has_few_places(frame.points, inside, d)
    cdef Grid grid
    cdef Sites places = Sites(0, d, NULL, NULL, NULL, NULL, NULL, 0, 1, False)
    cdef Pairs keys = lay_grid(host, &grid, outside, n - inside, d, frame.nodes)
    pool_rows(host, &places, &grid, outside, keys, n - inside, 1e-6 * grid.side)
    if host.status != OK:
        return
    cdef Neighbours within = take_neighbours(host, frame.nodes.count, 1)
    cdef Neighbours beyond = take_neighbours(host, frame.nodes.count, places.count if few else 1)
    cdef uint8_t* admitted = <uint8_t*>take(host, n - inside, 1)
    cdef Tree nodes, rows
    cdef double wide = 0
    open_tree(host, &nodes, frame.nodes.points, frame.nodes.count, d)
    if not few:
        open_tree(host, &rows, frame.points, inside, d)
        find_neighbours(host, &rows, &nodes, 1, within.pools, within.distances)
        close_tree(host, &rows)
        wide = exponential(logarithm((logarithm(inside) + 3) / (3 * inside)) / dimension)
    open_tree(host, &rows, places.points, places.count, d)
    find_neighbours(host, &rows, &nodes, beyond.size, beyond.pools, beyond.distances)
    close_tree(host, &rows)
    close_tree(host, &nodes)
    if host.status != OK:
        return
    memset(admitted, 0, n - inside)
    for node in range(frame.nodes.count):
        if few or within.distances[node] > max(wide, beyond.distances[node]):
            for j in range(beyond.size):
                i = places.starts[beyond.pools[node * beyond.size + j]]
                admitted[row_at(&places, i)] = True
    for i in range(places.count):  # the rows of a place go with its first
        for j in range(<size_t>places.starts[i] + 1, <size_t>places.starts[i + 1]):
            admitted[row_at(&places, j)] = admitted[row_at(&places, j - 1)]
    for row in range(inside, n):
        if admitted[row - inside]:
            for j in range(d):
                frame.points[frame.count * d + j] = frame.points[row * d + j]
            frame.rows[frame.count] = frame.rows[row]
            frame.count += 1


cdef inline double widest_range(const double* points, size_t n, size_t d) noexcept nogil:
    cdef double widest = 0
    cdef Interval side
    cdef size_t column
    for column in range(d):
        side = column_extent(points + column, n, d)
        widest = max(widest, side.high - side.low)
    return widest


cdef inline bint open_frame(Host* host, Frame* frame, const Problem* problem) noexcept nogil:
    cdef size_t n = problem.n, d = problem.d, outside = n, at, i, j
    cdef bint is_box = problem.nodes.points == NULL, inside
    frame.points, frame.rows = take_doubles(host, n * d), <int32_t*>take(host, n, sizeof(int32_t))
    frame.sides = <Interval*>take(host, d, sizeof(Interval))
    frame.count = frame.guess_count = frame.unknown_bounds = 0
    if host.status != OK or (is_box and not find_box(host, frame, problem)):
        return False
    if not is_box:
        find_cube(frame, problem)
    for i in range(n):
        if is_box:
            inside = is_in_box(frame, problem.x + i * d, d)
        else:
            inside = problem.nodes.inside == NULL or problem.nodes.inside[i]
        outside -= not inside
        at = frame.count if inside else outside
        frame.count += inside
        frame.rows[at] = <int32_t>i
        for j in range(d):
            frame.points[at * d + j] = in_unit(problem.x[i * d + j], frame.sides[j])
    frame.widest = widest_range(frame.points, n, d)

    cdef bint shapeless = frame.unknown_bounds == 2 * d
    if is_box:
        part_at(problem, 0).rows = frame.count
        frame.nodes = lay_nodes(
            host, frame.points, frame.count, d,
            max(4096.0, 1.5 * n) if shapeless else nodes_wanted(frame.count, 1),
        )
    else:
        at = problem.nodes.starts[problem.part_count]
        frame.nodes = Lattice(at, take_doubles(host, at * d), <double*>problem.nodes.volumes)
        for i in range(at if host.status == OK else 0):
            for j in range(d):
                frame.nodes.points[i * d + j] = in_unit(
                    problem.nodes.points[i * d + j], frame.sides[j]
                )
    if frame.count < n and not shapeless and host.status == OK:
        admit_outsiders(host, frame, n, d, problem.nodes.dimension or d)
    return not stopped(host, 0)
