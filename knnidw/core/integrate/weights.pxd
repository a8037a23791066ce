# cython: cdivision=True
#
# The method in space: fit the variogram, krige each node, and hand its volume to its neighbours.

from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from .. cimport simd
from ..host cimport OK, run, stopped, take_doubles, workers_for
from ..runtime.arrays cimport ceil_div, fill, sum_lanes, sum_of
from ..runtime.elementary cimport exponential, logarithm, rough_logarithm
from ..simd cimport Vec, add, mul, splat, store, sub
from .field cimport Field
from .kriging cimport (
    Neighbourhood,
    Pairwise,
    System,
    apply_curve,
    eliminate,
    gather,
    measure,
    quadratic_form,
    set_matrix,
    set_place,
    set_values,
    solve_for_place,
)
from .pools cimport Neighbours, pool_values
from .sites cimport Sites, row_noise, rows_at
from .survey cimport Survey, add_trend, is_refused
from .trend cimport MAX_TERMS, add_moments, box_means
from .variance cimport Sums, drift_share
from .variogram cimport CURVES, NUGGETS, Likelihoods, Variogram, candidate_curve, candidate_nugget, likely_variogram


cdef enum:
    FITTED_BLOCKS = 6  # of eight neighbourhoods, to which the variogram is fitted
    PLACES_PER_TASK = 256

cdef struct Weighing:
    Field* field
    Variogram variogram
    bint leaving_out  # the places are the sites, and not the nodes
    # For each pool:
    double* values
    double* misfits  # of the sites: squared residuals over their modelled variance
    double* amounts  # zero between parts
    # For each site:
    double* residuals
    double* unheard  # the share of its residual that smoothing takes for noise
    double* change  # zero between parts
    double* variances  # for each node, of the error in E[y | x]

# The sites that a part's weights fall on lie within this.
cdef struct Range:
    size_t first
    size_t end


cdef inline void open_weighing(Weighing* weighing, Field* field) noexcept nogil:
    cdef size_t pools = field.pools.count, sites = field.survey.sites.count
    cdef double* room = take_doubles(field.survey.host, 3 * pools + 3 * sites + field.nodes.count)
    if room == NULL:
        return
    weighing.field, weighing.values, weighing.misfits = field, room, room + pools
    weighing.amounts, weighing.change = room + 2 * pools, room + 3 * pools
    weighing.residuals, weighing.unheard = weighing.change + sites, weighing.change + 2 * sites
    weighing.variances = weighing.change + 3 * sites
    fill(weighing.amounts, pools + sites, 0)


cdef inline void measure_places(
    Neighbourhood* near, const Field* field, const double* points, const Neighbours* table,
    const size_t* places, const int32_t** neighbours,
) noexcept nogil:
    cdef (const double*)[8] at
    cdef size_t d = field.survey.sites.d, lane
    for lane in range(8):
        at[lane], neighbours[lane] = points + places[lane] * d, table.pools + places[lane] * table.size
    measure(near, field.pools.points, field.pools.inverse_rows, d, at, neighbours, table.size)


cdef inline size_t choose_nodes(const Weighing* weighing, size_t* chosen) noexcept nogil:
    """Spread over the support, but only where y varies. Returns the number of blocks of eight."""
    cdef const Neighbours* near = &weighing.field.near
    cdef size_t count = weighing.field.nodes.count, wanted = 8 * FITTED_BLOCKS, found = 0, node, i
    for i in range(wanted):
        for node in range(i * count // wanted, (i + 1) * count // wanted):
            if weighing.values[near.pools[node * near.size]] != weighing.values[near.pools[node * near.size + 1]]:
                chosen[found], found = node, found + 1
                break
    for i in range(found, wanted):
        chosen[i] = chosen[i % found] if found else 0
    return ceil_div(max(found, <size_t>1), 8)


cdef inline Variogram fit_field(Weighing* weighing) noexcept nogil:
    """By the restricted likelihood of some neighbourhoods."""
    cdef const Field* field = weighing.field
    cdef const Survey* survey = field.survey
    cdef size_t sites = survey.sites.count, curves = 1 if survey.tails else CURVES, block, i, j, side
    cdef bint trended = survey.trend.terms > 0
    for i in range(sites):
        weighing.values[i] = survey.sites.means[i]
        weighing.misfits[i] = survey.sites.means[i] - (survey.trend.fitted[i] if trended else 0)
    pool_values(&field.pools, sites, weighing.values, 1)
    pool_values(&field.pools, sites, weighing.misfits, 1)
    cdef size_t[8 * FITTED_BLOCKS] chosen
    cdef size_t blocks = choose_nodes(weighing, chosen)
    cdef (const int32_t*)[8] neighbours
    cdef Vec[3][CURVES][NUGGETS] totals  # each side's squares, and the log determinant
    cdef Vec[2][12] sides
    cdef Neighbourhood near
    cdef Pairwise curve
    cdef System system
    fill(<double*>totals, 3 * CURVES * NUGGETS * 8, 0)
    for block in range(blocks):
        measure_places(&near, field, field.nodes.points, &field.near, &chosen[8 * block], neighbours)
        system.size = near.size
        set_values(&system, 0, weighing.values, neighbours)
        set_values(&system, 1, weighing.misfits, neighbours)
        memcpy(sides, system.rows[near.size], sizeof(sides))
        for i in range(curves):
            apply_curve(&near, candidate_curve(i, True), survey.gap, &curve)
            for j in range(NUGGETS):
                set_matrix(&system, &near, &curve, candidate_nugget(j))
                memcpy(system.rows[near.size], sides, sizeof(sides))
                totals[2][i][j] = add(totals[2][i][j], rough_logarithm(eliminate(&system)))
                for side in range(2):
                    totals[side][i][j] = add(totals[side][i][j], quadratic_form(&system, side))
    # Neighbourhoods overlap, so they cannot tell more than all the sites do.
    cdef double contrasts = 8.0 * blocks * (field.near.size - 1), worth = min(1.0, sites / contrasts)
    cdef Likelihoods fits
    for side in range(2):
        for i in range(curves):
            for j in range(NUGGETS):
                fits.scales[side][i][j] = sum_lanes(totals[side][i][j]) / contrasts + 1e-40
                fits.logs[side][i][j] = -worth / 2 * (
                    sum_lanes(totals[2][i][j]) + contrasts * logarithm(fits.scales[side][i][j])
                )
    cdef double trend_cost = 1.3 * (survey.trend.terms - 1.0) * min(1.0, contrasts / sites)
    return likely_variogram(&fits, curves, True, trended, trend_cost)


cdef inline void krige_places(void* job, size_t task, size_t worker) noexcept nogil:
    cdef const Weighing* weighing = <Weighing*>job
    cdef const Field* field = weighing.field
    cdef const Neighbours* table = &field.own if weighing.leaving_out else &field.near
    cdef const double* points = field.pools.points if weighing.leaving_out else field.nodes.points
    cdef size_t count = field.survey.sites.count if weighing.leaving_out else field.nodes.count
    cdef size_t size = table.size, start, lane, place, j
    cdef double nugget = weighing.variogram.nugget, noise
    cdef size_t[8] places
    cdef (const int32_t*)[8] neighbours
    cdef double[8] lanes, variances
    cdef Neighbourhood near
    cdef Pairwise curve
    cdef System system
    cdef Vec variance, misfit, total, share
    cdef const Vec* coefficients
    for start in range(task * PLACES_PER_TASK, min(count, (task + 1) * PLACES_PER_TASK), 8):
        for lane in range(8):
            places[lane] = min(start + lane, count - 1)
        measure_places(&near, field, points, table, places, neighbours)
        apply_curve(&near, weighing.variogram, field.survey.gap, &curve)
        set_matrix(&system, &near, &curve, nugget)
        set_values(&system, 0, weighing.values, neighbours)
        variance = set_place(&system, &near, &curve, nugget)
        eliminate(&system)
        variance = sub(variance, quadratic_form(&system, 1))
        misfit = mul(quadratic_form(&system, 0), splat(1.0 / max(size - 1, <size_t>1)))
        coefficients = solve_for_place(&system)
        total = splat(0)
        for j in range(size):
            store(lanes, coefficients[j])
            for lane in range(8):
                table.coefficients[places[lane] * size + j] = <float>lanes[lane]
            if weighing.leaving_out:
                total = add(total, mul(coefficients[j], gather(weighing.values, neighbours, j, 1)))
            else:
                share = mul(coefficients[j], coefficients[j])
                variance = sub(variance, mul(share, mul(near.inverse_rows[j], splat(nugget))))
        store(variances, simd.max(variance if weighing.leaving_out else mul(variance, misfit), splat(0)))
        store(lanes, total)
        for lane in range(8):
            place = places[lane]
            if weighing.leaving_out:
                noise = nugget * field.pools.inverse_rows[place]
                weighing.residuals[place] = weighing.values[place] - lanes[lane]
                weighing.misfits[place] = weighing.residuals[place] * weighing.residuals[place] / (variances[lane] + noise)
                weighing.unheard[place] = noise / (variances[lane] + noise)
            else:
                weighing.variances[place] = variances[lane]


cdef inline void hand_over(
    const Neighbours* table, size_t place, double amount, double* totals, Range* reached
) noexcept nogil:
    """Shares an amount among a place's neighbours."""
    cdef const int32_t* pools = table.pools + place * table.size
    cdef const float* coefficients = table.coefficients + place * table.size
    cdef double left = amount, share
    cdef int32_t low = pools[0], high = low
    cdef size_t j
    for j in range(1, table.size):
        share = amount * coefficients[j]
        totals[pools[j]] += share
        left -= share
        low, high = min(low, pools[j]), max(high, pools[j])
    totals[pools[0]] += left
    reached[0] = Range(min(reached.first, <size_t>low), max(reached.end, <size_t>high + 1))


cdef inline Range spread_volumes(Weighing* weighing, size_t first, size_t end, double scale) noexcept nogil:
    """From these nodes to their pools, and from the coarser pools to their sites."""
    cdef const Field* field = weighing.field
    cdef size_t sites = field.survey.sites.count, node, pool, site
    cdef Range reached = Range(sites, 0), members
    for node in range(first, end):
        hand_over(&field.near, node, scale * field.nodes.volumes[node], weighing.amounts, &reached)
    for pool in range(sites, reached.end):
        if weighing.amounts[pool] != 0:
            members = Range(field.pools.firsts[pool - sites], field.pools.ends[pool - sites])
            for site in range(members.first, members.end):
                weighing.amounts[site] += weighing.amounts[pool] / (members.end - members.first)
            weighing.amounts[pool], reached.first = 0, min(reached.first, members.first)
    return Range(reached.first, min(reached.end, sites))


cdef inline void weigh_residuals(Weighing* weighing, Range* reached, double share) noexcept nogil:
    """Sets `change` to the weights on y that give a weighted sum of the residuals.

    It takes all of each residual that smoothing left unheard, and `share` of the rest.
    """
    cdef Range weighted = reached[0]
    cdef size_t site
    cdef double amount
    fill(weighing.change + reached.first, reached.end - reached.first, 0)
    for site in range(weighted.first, weighted.end):
        amount = weighing.amounts[site] * (share + (1 - share) * weighing.unheard[site])
        if amount != 0:
            weighing.change[site] += amount
            hand_over(&weighing.field.own, site, -amount, weighing.change, reached)


cdef inline double quadrature_variance(const Weighing* weighing, size_t first, size_t end, double scale) noexcept nogil:
    """That of stratified nodes, whose cells the support's edge and the detail of y cut."""
    cdef const Field* field = weighing.field
    cdef const double* y = field.survey.rest if field.is_box else field.survey.sites.means
    cdef size_t sites = field.survey.sites.count, node, pool
    cdef double mean = 0, volume_squares = 0, products = 0, squares = 0, volume, value
    for node in range(first, end if field.dimension else 0):
        pool, volume = field.near.pools[node * field.near.size], scale * field.nodes.volumes[node]
        value = y[pool if pool < sites else <size_t>field.pools.firsts[pool - sites]]
        mean += volume * value
        volume_squares += volume * volume
        products += volume * volume * value
        squares += volume * volume * value * value
    squares += mean * (mean * volume_squares - 2 * products)
    return 0.1 * max(squares, 0.0) * exponential(-logarithm(end - first) / max(field.dimension, <size_t>1))


cdef inline void weigh_part(Weighing* weighing, size_t part, bint correcting) noexcept nogil:
    cdef const Field* field = weighing.field
    cdef Survey* survey = field.survey
    cdef const Sites* sites = &survey.sites
    cdef size_t first = field.starts[part], end = field.starts[part + 1], node, site, i
    cdef double scale = 1 / sum_of(field.nodes.volumes + first, end - first)
    cdef double nugget = weighing.variogram.nugget, sparseness = 0, volume, weight, noise
    cdef Sums sums = Sums(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    cdef Range reached = spread_volumes(weighing, first, end, scale)
    for node in range(first, end):
        volume = scale * field.nodes.volumes[node]
        sparseness += volume * field.balls[node]
        sums.interpolation += volume * field.balls[node] * weighing.variances[node]
        sums.node_gaps += volume * field.near.distances[node] * field.near.distances[node]
    sums.interpolation = 0.8 * sums.interpolation + quadrature_variance(weighing, first, end, scale)
    weigh_residuals(weighing, &reached, 1)
    for site in range(reached.first, reached.end):
        weight, noise = weighing.amounts[site], nugget * field.pools.inverse_rows[site] + 0.1
        sums.drift += weight * weighing.residuals[site]
        sums.drift_squares += weighing.change[site] * weighing.change[site] * weighing.misfits[site] * noise
        sums.site_gaps += weight * field.own.distances[site] * field.own.distances[site]
    if survey.tails:  # there a site is left to be predicted from the bulk, which no node is
        sums.drift = 0
    weigh_residuals(weighing, &reached, 1.2 * drift_share(&sums) * correcting)
    for site in range(reached.first, reached.end):
        weight = weighing.amounts[site] = weighing.amounts[site] + weighing.change[site]
        sums.value += weight * weighing.values[site]
        sums.places += weight != 0
        sums.site_squares += weight * weight
        weight *= weight * field.pools.inverse_rows[site]
        sums.weight_squares += weight
        sums.noise += weight * row_noise(sites, site, nugget * weighing.misfits[site])
    survey.sums[part] = sums

    cdef double[MAX_TERMS] means, moments
    cdef size_t count = reached.end - reached.first, terms = survey.trend.terms
    if weighing.variogram.trend > 0:
        fill(moments, terms, 0)
        add_moments(&survey.trend, sites.points + reached.first * sites.d, weighing.amounts + reached.first, count, moments)
        fill(means, terms, 0)
        if field.is_box:
            box_means(&survey.trend, means)
        else:
            add_moments(&survey.trend, field.nodes.points + first * sites.d, field.nodes.volumes + first, end - first, means)
            for i in range(terms):
                means[i] *= scale
        add_trend(survey, part, weighing.variogram.trend, means, moments, sparseness)
    if <int>part == survey.problem.detail:
        memcpy(survey.weights, weighing.amounts, sites.count * sizeof(double))
        memcpy(survey.residuals, weighing.residuals, sites.count * sizeof(double))
    fill(weighing.amounts + reached.first, count, 0)
    fill(weighing.change + reached.first, count, 0)


cdef inline void weigh_field(Weighing* weighing, Variogram variogram, bint correcting) noexcept nogil:
    """Without `correcting`, the weights depend on y through the variogram alone."""
    cdef const Field* field = weighing.field
    cdef Survey* survey = field.survey
    cdef size_t sites = survey.sites.count, part
    if survey.tails:  # so that a far node does not borrow from the bulk
        variogram.nugget = min(variogram.nugget, max(2 * field.spread / survey.gap, 1e-3))
    weighing.variogram = variogram
    survey.k = min(1 + 4 * variogram.nugget, <double>field.near.size)
    memcpy(weighing.values, survey.rest, sites * sizeof(double))
    pool_values(&field.pools, sites, weighing.values, 1)
    weighing.leaving_out = True
    run(survey.host, krige_places, weighing, ceil_div(sites, PLACES_PER_TASK), workers_for(survey.host, 60.0 * sites))
    weighing.leaving_out = False
    run(
        survey.host, krige_places, weighing, ceil_div(field.nodes.count, PLACES_PER_TASK),
        workers_for(survey.host, 60.0 * field.nodes.count),
    )
    for part in range(survey.problem.part_count):
        if not (stopped(survey.host, 0) or is_refused(survey, part)):
            weigh_part(weighing, part, correcting)


cdef inline Variogram field_variogram_for(const Survey* survey, double k) noexcept nogil:
    return Variogram((k - 1) / 4 + 1e-3, 0, 0, survey.trend.terms > 0)


cdef inline double field_support_variance(const Field* field, double level) noexcept nogil:
    cdef const Sites* sites = &field.survey.sites
    cdef double variance = 0, volume = sum_of(field.nodes.volumes, field.nodes.count)
    cdef size_t site
    for site in range(sites.count if field.unsure != NULL else 0):
        variance += field.unsure[site] * (sites.means[site] - level) * (sites.means[site] - level)
    return variance / (volume * volume)
