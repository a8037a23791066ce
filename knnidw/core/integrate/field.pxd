# cython: cdivision=True
#
# The geometry of a sample in space, which no column of y changes: sites, nodes and neighbours.

from libc.math cimport frexp, sqrt
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from ..host cimport OK, Host, give_back, stopped, take, take_doubles
from ..kdtree.neighbours cimport close_tree, find_neighbours, open_tree
from ..kdtree.tree cimport Tree
from ..runtime.arrays cimport Interval, column_extent, count_below, extent, fill, sum_of
from ..runtime.select cimport select
from ..runtime.wide cimport Wide, narrow, wide_product
from ..sort.cache_sort cimport Pairs
from .frame cimport Frame, GuessedSide, open_frame
from .hull cimport squared_distance
from .nodes cimport Lattice, key_bits, sorted_keys
from .pools cimport (
    Grid,
    Neighbours,
    Pools,
    lay_grid,
    open_pools,
    pool_rows,
    take_coefficients,
    take_neighbours,
)
from .problem cimport NO_SHAPE, TOO_FAR, TOO_FEW_PLACES, Problem, part_at, refuse
from .shape cimport add_unsure, trim_to_hull
from .sites cimport Sites, take_column_room
from .survey cimport FARTHEST, Survey
from .trend cimport Trend, factor_products, open_trend


cdef enum:
    SAMPLE = 256  # values, from which a quantile is taken

cdef struct Field:
    Survey* survey
    Lattice nodes
    const ptrdiff_t* starts  # of each part's nodes
    ptrdiff_t[2] whole
    bint is_box
    bint long_tails  # beyond the sites' reach, where a trend or a parabola could do anything
    size_t dimension
    Interval* box  # around the sites and nodes
    double spread  # the median of the sites' reaches
    double* reaches  # the distance from each site to its farthest neighbour
    Pools pools
    Neighbours near  # the nodes
    Neighbours own  # of the sites, each without itself
    double* balls  # the share of its part that lies in each node's empty ball
    double* unsure  # the variance of the share of the support that each site stands for; or NULL


cdef inline size_t take_sample(const double* values, size_t count, double* sample) noexcept nogil:
    cdef size_t size = min(count, <size_t>SAMPLE), i
    for i in range(size):
        sample[i] = values[(2 * i + 1) * count // (2 * size)]
    return size


cdef inline void find_sites(Survey* survey, Grid* grid, const Frame* frame) noexcept nogil:
    """Rows are one site where they lie closer together than most nodes lie to any of them."""
    cdef Host* host = survey.host
    cdef size_t d = survey.problem.d, size = min(frame.nodes.count, <size_t>SAMPLE), i
    cdef double* sample = take_doubles(host, size * d)
    cdef double[SAMPLE] distances, spare
    cdef int32_t[SAMPLE] nearest
    cdef Tree rows, nodes
    for i in range(size if host.status == OK else 0):
        memcpy(
            sample + i * d, frame.nodes.points + (2 * i + 1) * frame.nodes.count // (2 * size) * d,
            d * sizeof(double),
        )
    open_tree(host, &rows, frame.points, frame.count, d)
    open_tree(host, &nodes, sample, size, d)
    find_neighbours(host, &rows, &nodes, 1, nearest, distances)
    close_tree(host, &rows)
    # The lower quartile of as many nodes as there are rows. Any more lie where the rows are few.
    cdef size_t rank = size * min(frame.count, frame.nodes.count) // (4 * frame.nodes.count)
    cdef Pairs keys = lay_grid(host, grid, frame.points, frame.count, d, frame.nodes)
    if host.status == OK:
        pool_rows(
            host, &survey.sites, grid, frame.points, keys, frame.count,
            select(distances, size, rank, spare),
        )
    for i in range(frame.count if host.status == OK else 0):
        keys.values[i] = frame.rows[<int32_t>keys.values[i]]
    give_back(host, frame.points, survey.problem.n * d, sizeof(double))


cdef inline void measure_box(Field* field) noexcept nogil:
    cdef const Sites* sites = &field.survey.sites
    cdef size_t column
    cdef Interval rows, nodes
    for column in range(sites.d):
        field.box[column] = Interval(0, 1)
        if not field.is_box:
            rows = column_extent(sites.points + column, sites.count, sites.d)
            nodes = column_extent(field.nodes.points + column, field.nodes.count, sites.d)
            field.box[column] = Interval(min(rows.low, nodes.low), max(rows.high, nodes.high))


cdef inline void measure_reaches(Field* field) noexcept nogil:
    cdef const Sites* sites = &field.survey.sites
    cdef size_t d = sites.d, size = field.own.size, site
    for site in range(sites.count):
        field.reaches[site] = sqrt(squared_distance(
            sites.points + site * d, sites.points + field.own.pools[site * size + size - 1] * d, d
        ))


cdef inline double judge_tails(Field* field) noexcept nogil:
    """Returns the share of the support that lies beyond the reach of its nearest site."""
    cdef double[SAMPLE] sample, spare
    cdef size_t size = take_sample(field.reaches, field.survey.sites.count, sample), node
    cdef double total = 0, sparseness = 0, unfilled = 0, volume, reach
    field.spread = select(sample, size, size // 2, spare)
    for node in range(field.nodes.count):
        volume = field.nodes.volumes[node]
        reach = field.reaches[field.near.pools[node * field.near.size]]
        total += volume
        if field.near.distances[node] > reach:
            unfilled += volume
        else:
            sparseness += volume * reach * reach
    field.survey.tails = sparseness > 2 * (total - unfilled) * field.spread * field.spread
    return unfilled / total


cdef inline bint is_flat(Host* host, const Sites* sites, const Interval* box) noexcept nogil:
    """Whether the sites lie in fewer dimensions than they have columns."""
    cdef Trend plane
    plane.terms, plane.d, plane.box = sites.d + 1, sites.d, box
    return factor_products(host, &plane, sites) < 1e-9


cdef inline bint settle_support(
    Field* field, const Frame* frame, const Tree* tree, const Grid* grid
) noexcept nogil:
    """For a box with sides that were worked out."""
    cdef const Sites* sites = &field.survey.sites
    cdef Host* host = field.survey.host
    cdef size_t d = sites.d, site, j
    cdef GuessedSide guess
    cdef double* outer = take_doubles(host, sites.count)
    field.unsure = take_doubles(host, sites.count)
    if host.status != OK:
        return False
    fill(field.unsure, sites.count, 0)
    if frame.unknown_bounds == 2 * d and d <= 3:
        if is_flat(host, sites, field.box):
            return refuse(field.survey.problem, NO_SHAPE)
        field.is_box = not trim_to_hull(
            host, &field.nodes, sites, tree, grid, &field.near, field.own.distances,
            field.reaches if field.survey.tails else NULL, field.unsure,
        )
    for j in range(frame.guess_count if field.is_box else 0):
        guess = frame.guesses[j]
        for site in range(sites.count):  # a site is the mean of its rows, so it may lie farther in
            outer[site] = max(
                guess.outer.low - sites.points[site * d + guess.column], 0.0,
                sites.points[site * d + guess.column] - guess.outer.high,
            ) + 1e-9
            outer[site] = 1 / (outer[site] * outer[site])
        add_unsure(field.unsure, outer, sites.count, guess.error)
    return host.status == OK


cdef inline double share_in_cell(
    const double* keys, const double* totals, size_t count, size_t node, size_t free_bits
) noexcept nogil:
    """Of the volume of some nodes, given their ascending keys and their running total."""
    cdef uint64_t cell = <uint64_t><int64_t>keys[node] >> free_bits
    cdef size_t low = count_below(keys, node, <int64_t>(cell << free_bits))
    cdef size_t after = count_below(keys + node, count - node, <int64_t>(cell + 1 << free_bits))
    return (totals[node + after] - totals[low]) / totals[count]


cdef inline void measure_balls(Field* field) noexcept nogil:
    """Each from the part's nodes in the two cells that are just smaller and larger than it."""
    cdef Host* host = field.survey.host
    cdef size_t d = field.survey.sites.d, bits = key_bits(d)
    cdef size_t count = field.nodes.count, part, node, i
    cdef size_t first, size, depth
    cdef double* ordered = take_doubles(host, count)
    cdef double* totals = take_doubles(host, count + 1)
    cdef int32_t* owners = <int32_t*>take(host, count, sizeof(int32_t))
    cdef size_t* filled = <size_t*>take(host, field.survey.problem.part_count, sizeof(size_t))
    cdef Pairs keys = sorted_keys(host, field.nodes.points, count, d, 0, 1)
    cdef int exponent = 0
    cdef double ball, larger, smaller
    if host.status != OK:
        return
    for part in range(field.survey.problem.part_count):
        filled[part] = field.starts[part]
        for node in range(<size_t>field.starts[part], <size_t>field.starts[part + 1]):
            owners[node] = <int32_t>part
    for i in range(count):  # by part, and by key within it
        node = <size_t>keys.values[i]
        ordered[filled[owners[node]]], totals[filled[owners[node]]] = keys.keys[i], node
        filled[owners[node]] += 1
    for i in range(count):
        owners[i] = <int32_t>totals[i]
    for part in range(field.survey.problem.part_count):
        first, size = field.starts[part], field.starts[part + 1] - field.starts[part]
        totals[0] = 0
        for i in range(size):
            totals[i + 1] = totals[i] + field.nodes.volumes[owners[first + i]]
        for i in range(size):
            node = owners[first + i]
            ball = frexp(field.balls[node], &exponent)
            depth = min(<size_t>-exponent if exponent < 0 else 0, bits)
            larger = share_in_cell(ordered + first, totals, size, i, bits - depth)
            smaller = share_in_cell(ordered + first, totals, size, i, bits - min(depth + 1, bits))
            ball = 2 * ball - 1 if exponent <= 0 else 1
            field.balls[node] = smaller + (larger - smaller) * ball


cdef inline void judge_parts(Field* field, const Frame* frame) noexcept nogil:
    """Their sizes, whether the rows reach them, and the typical gap."""
    cdef const Problem* problem = field.survey.problem
    cdef double farthest = FARTHEST * frame.widest * max(1.0, sqrt(problem.d) / 4)
    cdef double roots = 0, volume, ball
    cdef size_t part, first, end, node, column
    cdef Wide size
    for part in range(problem.part_count):
        first, end = field.starts[part], field.starts[part + 1]
        volume = sum_of(field.nodes.volumes + first, end - first)
        size = Wide(volume, 0)
        for column in range(problem.d if problem.nodes.points == NULL else 0):
            size = wide_product(
                size, Wide(frame.sides[column].high / 2 - frame.sides[column].low / 2, 1)
            )
        narrow(size, &part_at(problem, part).size)
        if first == end or extent(field.near.distances + first, end - first).high > farthest:
            part_at(problem, part).verdict = <int>TOO_FAR
        for node in range(first, end):
            roots += field.nodes.volumes[node] / volume * sqrt(field.near.distances[node])
            ball = 3  # serves in every dimension, as a ball's volume over its radius^d
            for _ in range(min(problem.d, <size_t>64)):
                ball *= field.near.distances[node]
            field.balls[node] = min(max(ball, 1e-300), 1.0)
    roots /= problem.part_count
    field.survey.gap = max(
        2 * roots * roots,
        0.1 * sum_of(field.own.distances, field.survey.sites.count) / field.survey.sites.count,
    )


cdef inline void find_nodes_neighbours(Field* field, const Tree* sites) noexcept nogil:
    cdef Host* host = field.survey.host
    cdef Tree nodes
    field.near = take_neighbours(host, field.nodes.count, sites.n)
    open_tree(host, &nodes, field.nodes.points, field.nodes.count, sites.d)
    find_neighbours(host, sites, &nodes, field.near.size, field.near.pools, field.near.distances)
    close_tree(host, &nodes)


cdef inline bint open_field(Field* field, Survey* survey) noexcept nogil:
    """Returns whether there is anything to weigh."""
    cdef Host* host = survey.host
    cdef const Problem* problem = survey.problem
    cdef const Sites* sites = &survey.sites
    cdef size_t d = problem.d
    cdef Frame frame
    cdef Grid grid
    cdef Tree tree
    if not open_frame(host, &frame, problem):
        return False
    if frame.count < 2:
        return refuse(problem, NO_SHAPE if frame.unknown_bounds else TOO_FEW_PLACES)
    find_sites(survey, &grid, &frame)
    field.survey, field.nodes = survey, frame.nodes
    field.unsure = NULL
    field.is_box = problem.nodes.points == NULL
    field.dimension = d if field.is_box else problem.nodes.dimension
    field.box = <Interval*>take(host, d, sizeof(Interval))
    if stopped(host, 0):
        return False
    if sites.count < 2:
        return refuse(problem, TOO_FEW_PLACES)
    if sites.count <= d and frame.unknown_bounds == 2 * d:
        return refuse(problem, NO_SHAPE)
    open_tree(host, &tree, sites.points, sites.count, d)
    field.own = take_neighbours(host, sites.count, sites.count - 1)
    field.reaches = take_doubles(host, sites.count)
    find_neighbours(host, &tree, &tree, field.own.size, field.own.pools, field.own.distances)
    if host.status != OK:
        return False
    measure_reaches(field)
    measure_box(field)
    find_nodes_neighbours(field, &tree)
    if host.status != OK:
        return False
    cdef bint unfilled = judge_tails(field) > 0.02
    field.long_tails = unfilled and survey.tails
    if unfilled and frame.unknown_bounds == 2 * d and d > 3:
        return refuse(problem, NO_SHAPE)
    if frame.unknown_bounds > 0 and not settle_support(field, &frame, &tree, &grid):
        return False
    if field.nodes.points != frame.nodes.points:
        find_nodes_neighbours(field, &tree)
    close_tree(host, &tree)
    field.whole[0], field.whole[1] = 0, field.nodes.count
    field.starts = problem.nodes.starts if problem.nodes.points != NULL else &field.whole[0]
    field.balls = take_doubles(host, field.nodes.count)
    take_coefficients(host, &field.near, field.nodes.count)
    take_coefficients(host, &field.own, sites.count)
    if host.status != OK:
        return False
    judge_parts(field, &frame)
    if not field.is_box:
        measure_balls(field)
    open_pools(
        host, &field.pools, sites, &grid, &field.nodes, &field.near,
        0.7 * field.spread if survey.tails else grid.side,
    )
    open_trend(host, &survey.trend, sites, field.box if not field.long_tails else NULL, 0)
    take_column_room(host, &survey.sites)
    return not stopped(host, 0)
