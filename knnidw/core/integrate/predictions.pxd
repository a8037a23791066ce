# cython: cdivision=True
#
# One column of y in space, kriged at each node, and at each site from the others.

from libc.stdint cimport int32_t

from .. cimport simd
from ..host cimport OK, Host, take_doubles
from ..runtime.arrays cimport fill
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
from .pools cimport Neighbours
from .variogram cimport Variogram


cdef enum:
    PLACES_PER_TASK = 256

cdef struct Weighing:
    Field* field
    Variogram variogram
    bint leaving_out  # the places are the sites, and not the nodes
    double near_share  # of a node's own misfit in its scale
    double far_scale  # what all the sites add to that
    # For each pool:
    double* values
    double* misfits  # of the sites: squared residuals over their modelled variance
    double* amounts  # zero between parts
    # For each site:
    double* residuals
    double* unheard  # the share of its residual that smoothing takes for noise
    double* change  # zero between parts
    double* variances  # for each node, of the error in E[y | x]


cdef inline void open_weighing(Weighing* weighing, Field* field) noexcept nogil:
    cdef size_t pools = field.pools.count, sites = field.survey.sites.count
    cdef Host* host = field.survey.host
    weighing.field, weighing.variances = field, take_doubles(host, field.nodes.count)
    weighing.values, weighing.misfits = take_doubles(host, pools), take_doubles(host, pools)
    weighing.amounts, weighing.change = take_doubles(host, pools), take_doubles(host, sites)
    weighing.residuals, weighing.unheard = take_doubles(host, sites), take_doubles(host, sites)
    if host.status == OK:
        fill(weighing.amounts, pools, 0)
        fill(weighing.change, sites, 0)


cdef inline void measure_places(
    Neighbourhood* near, const Field* field, const double* points, const Neighbours* table,
    const size_t* places, const int32_t** neighbours,
) noexcept nogil:
    cdef (const double*)[8] at
    cdef size_t d = field.survey.sites.d, lane
    for lane in range(8):
        at[lane] = points + places[lane] * d
        neighbours[lane] = table.pools + places[lane] * table.size
    measure(near, field.pools.points, field.pools.inverse_rows, d, at, neighbours, table.size)


cdef inline void krige_places(void* job, size_t task, size_t worker) noexcept nogil:
    cdef const Weighing* weighing = <Weighing*>job
    cdef const Field* field = weighing.field
    cdef const Neighbours* table = &field.own if weighing.leaving_out else &field.near
    cdef const double* points = field.pools.points if weighing.leaving_out else field.nodes.points
    cdef size_t count = field.survey.sites.count if weighing.leaving_out else field.nodes.count
    cdef size_t size = table.size, start, lane, place, j
    cdef double nugget = weighing.variogram.nugget, noise, residual
    cdef size_t[8] places
    cdef (const int32_t*)[8] neighbours
    cdef double[8] lanes, variances
    cdef Neighbourhood near
    cdef Pairwise curve
    cdef System system
    cdef Vec variance, misfit, total, share
    cdef Vec per_contrast = splat(weighing.near_share / max(size - 1, <size_t>1))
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
        misfit = add(mul(quadratic_form(&system, 0), per_contrast), splat(weighing.far_scale))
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
        store(
            variances,
            simd.max(variance if weighing.leaving_out else mul(variance, misfit), splat(0)),
        )
        store(lanes, total)
        for lane in range(8):
            place = places[lane]
            if weighing.leaving_out:
                noise = nugget * field.pools.inverse_rows[place]
                weighing.residuals[place] = residual = weighing.values[place] - lanes[lane]
                weighing.misfits[place] = residual * residual / (variances[lane] + noise)
                weighing.unheard[place] = noise / (variances[lane] + noise)
            else:
                weighing.variances[place] = variances[lane]
