# cython: cdivision=True
#
# The variogram of one column of y in space.

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..runtime.arrays cimport ceil_div, fill, sum_lanes
from ..runtime.elementary cimport logarithm, rough_logarithm
from ..simd cimport Vec, add
from .field cimport Field
from .kriging cimport (
    SIZE,
    Neighbourhood,
    Pairwise,
    System,
    apply_curve,
    eliminate,
    quadratic_form,
    set_matrix,
    set_values,
)
from .pools cimport Neighbours, pool_values
from .predictions cimport Weighing, measure_places
from .survey cimport Survey
from .variogram cimport (
    CURVES,
    NUGGETS,
    Likelihoods,
    Variogram,
    candidate_curve,
    candidate_nugget,
    likely_variogram,
)


cdef enum:
    FITTED_BLOCKS = 6  # of eight neighbourhoods


cdef inline size_t choose_nodes(const Weighing* weighing, size_t* chosen) noexcept nogil:
    """Spread over the support, but only where y varies. Returns the number of blocks of eight."""
    cdef const Neighbours* near = &weighing.field.near
    cdef size_t count = weighing.field.nodes.count, wanted = 8 * FITTED_BLOCKS, found = 0, node, i
    cdef const int32_t* pools
    for i in range(wanted):
        for node in range(i * count // wanted, (i + 1) * count // wanted):
            pools = near.pools + node * near.size
            if weighing.values[pools[0]] != weighing.values[pools[1]]:
                chosen[found], found = node, found + 1
                break
    for i in range(found, wanted if found else 0):
        chosen[i] = chosen[i % found]
    return ceil_div(found, 8)


cdef inline Variogram fit_field(Weighing* weighing) noexcept nogil:
    """By the restricted likelihood of some neighbourhoods."""
    cdef const Field* field = weighing.field
    cdef const Survey* survey = field.survey
    cdef size_t sites = survey.sites.count, curves = 1 if field.long_tails else CURVES
    cdef size_t block, i, j, side
    cdef bint trended = survey.trend.terms > 0
    for i in range(sites):
        weighing.values[i] = survey.sites.means[i]
        weighing.misfits[i] = survey.sites.means[i] - (survey.trend.fitted[i] if trended else 0)
    pool_values(&field.pools, sites, weighing.values, 1)
    pool_values(&field.pools, sites, weighing.misfits, 1)
    cdef size_t[8 * FITTED_BLOCKS] chosen
    cdef size_t blocks = choose_nodes(weighing, chosen)
    if blocks == 0:  # any variogram fits, so take one that gives even weights
        return Variogram(8, 0, 0, 0)
    cdef (const int32_t*)[8] neighbours
    cdef Vec[3][CURVES][NUGGETS] totals  # each side's squares, and the log determinant
    cdef Vec[2][SIZE] sides
    cdef Neighbourhood near
    cdef Pairwise curve
    cdef System system
    fill(<double*>totals, 3 * CURVES * NUGGETS * 8, 0)
    for block in range(blocks):
        measure_places(
            &near, field, field.nodes.points, &field.near, &chosen[8 * block], neighbours
        )
        system.size = near.size
        set_values(&system, 0, weighing.values, neighbours)
        set_values(&system, 1, weighing.misfits, neighbours)
        memcpy(sides, system.rows[near.size], sizeof(sides))
        for i in range(curves):
            apply_curve(&near, candidate_curve(i, True), survey.gap, &curve)
            for j in range(<size_t>NUGGETS):
                set_matrix(&system, &near, &curve, candidate_nugget(j))
                memcpy(system.rows[near.size], sides, sizeof(sides))
                totals[2][i][j] = add(totals[2][i][j], rough_logarithm(eliminate(&system)))
                for side in range(2):
                    totals[side][i][j] = add(totals[side][i][j], quadratic_form(&system, side))
    # Neighbourhoods overlap, so they cannot tell more than the places that they tell apart.
    cdef double contrasts = 8.0 * blocks * (field.near.size - 1)
    cdef double worth = min(1.0, field.pools.places / contrasts)
    cdef Likelihoods fits
    for side in range(2):
        for i in range(curves):
            for j in range(<size_t>NUGGETS):
                fits.scales[side][i][j] = sum_lanes(totals[side][i][j]) / contrasts + 1e-40
                fits.logs[side][i][j] = -worth / 2 * (
                    sum_lanes(totals[2][i][j]) + contrasts * logarithm(fits.scales[side][i][j])
                )
    cdef double trend_cost = survey.trend.cost * min(1.0, contrasts / field.pools.places)
    return likely_variogram(&fits, curves, True, trended, trend_cost)
