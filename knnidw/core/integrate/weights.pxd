# cython: cdivision=True
#
# The weights in space: each node hands its volume to its neighbours.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..host cimport run, stopped, workers_for
from ..runtime.arrays cimport ceil_div, fill, sum_of
from ..runtime.elementary cimport exponential, logarithm
from .field cimport Field
from .pools cimport Neighbours, pool_values
from .predictions cimport PLACES_PER_TASK, Weighing, krige_places
from .sites cimport Sites, row_noise
from .survey cimport MAX_SLOPES, Survey, add_trend, allow_for_slope, is_refused
from .trend cimport MAX_TERMS, add_moments, box_means
from .variance cimport Sums, drift_share, far_share, fine_detail, no_sums
from .variogram cimport Variogram


# The sites that a part's weights fall on lie within this.
cdef struct Range:
    size_t first
    size_t end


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


cdef inline Range spread_volumes(
    Weighing* weighing, size_t first, size_t end, double scale
) noexcept nogil:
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


cdef inline double quadrature_variance(
    const Weighing* weighing, size_t first, size_t end, double scale
) noexcept nogil:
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
    return 0.015 * max(squares, 0.0) * exponential(
        -logarithm(end - first) / max(field.dimension, <size_t>1)
    )


cdef inline double change_along_slopes(
    const Weighing* weighing, size_t first, size_t end, double scale, Range reached
) noexcept nogil:
    """From the centre of a part's weights to that of its nodes."""
    cdef const Field* field = weighing.field
    cdef const Survey* survey = field.survey
    cdef size_t d = survey.sites.d, column, i
    cdef double change = 0, offset
    for column in range(min(d, <size_t>MAX_SLOPES)):
        offset = 0
        for i in range(first, end if survey.slopes[column] else 0):
            offset += scale * field.nodes.volumes[i] * field.nodes.points[i * d + column]
        for i in range(reached.first, reached.end if survey.slopes[column] else 0):
            offset -= weighing.amounts[i] * survey.sites.points[i * d + column]
        change += survey.slopes[column] * offset / survey.gap
    return change


cdef inline void weigh_part(Weighing* weighing, size_t part, bint correcting) noexcept nogil:
    cdef const Field* field = weighing.field
    cdef Survey* survey = field.survey
    cdef const Sites* sites = &survey.sites
    cdef size_t first = field.starts[part], end = field.starts[part + 1], node, site, i
    cdef double scale = 1 / sum_of(field.nodes.volumes + first, end - first)
    cdef double nugget = weighing.variogram.nugget, sparseness = 0, volume, weight, noise
    cdef Sums sums = no_sums()
    cdef Range reached = spread_volumes(weighing, first, end, scale)
    for node in range(first, end):
        volume = scale * field.nodes.volumes[node]
        sparseness += volume * field.balls[node]
        sums.interpolation += volume * field.balls[node] * weighing.variances[node]
        sums.node_gaps += volume * field.near.distances[node] * field.near.distances[node]
    sums.interpolation *= 0.8 + 0.4 * sparseness  # the errors in many gaps partly cancel
    sums.interpolation += quadrature_variance(weighing, first, end, scale)
    sums.gap_squares = sums.interpolation * sums.interpolation * sparseness
    weigh_residuals(weighing, &reached, 1)
    for site in range(reached.first, reached.end):
        weight = weighing.amounts[site]
        noise = weighing.misfits[site] * (nugget * field.pools.inverse_rows[site] + fine_detail())
        sums.drift += weight * weighing.residuals[site]
        sums.drift_squares += weighing.change[site] * weighing.change[site] * noise
        sums.site_gaps += weight * field.own.distances[site] * field.own.distances[site]
    if survey.tails:  # there a site is left to be predicted from the bulk, which no node is
        sums.drift = 0
    weigh_residuals(weighing, &reached, 1.2 * drift_share(&sums, 3) * correcting)
    cdef double least = 0 if sites.d == 1 and survey.problem.k else -INFINITY
    for site in range(reached.first, reached.end):
        weight = weighing.amounts[site] + weighing.change[site]
        weighing.amounts[site] = max(weight, least)
    cdef double total = sum_of(weighing.amounts + reached.first, reached.end - reached.first)
    cdef double repeated_noise = 0
    for site in range(reached.first, reached.end):
        weight = weighing.amounts[site] = weighing.amounts[site] / total
        sums.value += weight * weighing.values[site]
        sums.places += weight != 0
        sums.site_squares += weight * weight
        weight *= weight * field.pools.inverse_rows[site]
        sums.weight_squares += weight
        sums.noise += weight * nugget * weighing.misfits[site]
        repeated_noise += weight * row_noise(sites, site, nugget * weighing.misfits[site])
    sums.noise = max(sums.noise, repeated_noise)  # a site's rows cannot show an error they share
    if not survey.tails:
        allow_for_slope(&sums, change_along_slopes(weighing, first, end, scale, reached))
    survey.sums[part] = sums

    cdef double[MAX_TERMS] means, moments
    cdef size_t count = reached.end - reached.first, terms = survey.trend.terms
    if weighing.variogram.trend > 0:
        fill(moments, terms, 0)
        add_moments(
            &survey.trend, sites.points + reached.first * sites.d, weighing.amounts + reached.first,
            count, moments,
        )
        fill(means, terms, 0)
        if field.is_box:
            box_means(&survey.trend, means)
        else:
            add_moments(
                &survey.trend, field.nodes.points + first * sites.d, field.nodes.volumes + first,
                end - first, means,
            )
            for i in range(terms):
                means[i] *= scale
        add_trend(survey, part, weighing.variogram.trend, means, moments, sparseness)
    if <int>part == survey.problem.detail:
        memcpy(survey.weights, weighing.amounts, sites.count * sizeof(double))
        memcpy(survey.residuals, weighing.residuals, sites.count * sizeof(double))
    fill(weighing.amounts + reached.first, count, 0)
    fill(weighing.change + reached.first, count, 0)


cdef inline void weigh_field(
    Weighing* weighing, Variogram variogram, bint correcting
) noexcept nogil:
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
    weighing.leaving_out, weighing.near_share, weighing.far_scale = True, 1, 0
    run(
        survey.host, krige_places, weighing, ceil_div(sites, PLACES_PER_TASK),
        workers_for(survey.host, 60.0 * sites),
    )
    weighing.leaving_out = False
    weighing.near_share = 1 if survey.tails else 1 - far_share()
    weighing.far_scale = (1 - weighing.near_share) * sum_of(weighing.misfits, sites) / sites
    run(
        survey.host, krige_places, weighing, ceil_div(field.nodes.count, PLACES_PER_TASK),
        workers_for(survey.host, 60.0 * field.nodes.count),
    )
    for part in range(survey.problem.part_count):
        if not (stopped(survey.host, 0) or is_refused(survey, part)):
            weigh_part(weighing, part, correcting)


cdef inline Variogram field_variogram_for(const Survey* survey, double k) noexcept nogil:
    return Variogram((k - 1) / 4 + 1e-3, 0, 0, survey.trend.terms > 0 and survey.sites.d > 1)


cdef inline double field_support_variance(const Field* field, double level) noexcept nogil:
    cdef const Sites* sites = &field.survey.sites
    if field.unsure == NULL:
        return 0
    cdef double variance = 0, volume = sum_of(field.nodes.volumes, field.nodes.count)
    cdef size_t site
    for site in range(sites.count):
        variance += field.unsure[site] * (sites.means[site] - level) * (sites.means[site] - level)
    return variance / (volume * volume)
