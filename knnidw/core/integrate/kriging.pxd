# cython: cdivision=True
#
# Ordinary kriging from a few neighbours, for eight places at once, one in each lane.
#
# The unknowns are differences from the nearest neighbour, so the coefficients sum to one and the
# equations are positive definite for any variogram.

from libc.stdint cimport int32_t

from .. cimport simd
from ..simd cimport Vec, add, load, mul, splat, sub
from .variogram cimport Variogram


cdef enum:
    SIZE = 12  # neighbours at most
    PLACE = 12  # the row of a Pairwise that relates the neighbours to the place itself

# Lower triangle.
cdef struct Pairwise:
    Vec[SIZE + 1][SIZE] entries

cdef struct Neighbourhood:
    size_t size
    Pairwise squared_distances
    Vec[SIZE] inverse_rows  # the share of the nugget that is left in each neighbour's mean

# The matrix, followed by right-hand sides as further rows. Neighbour 0 has no equation.
cdef struct System:
    size_t size
    Vec[SIZE + 2][SIZE] rows
    Vec[SIZE] inverse_pivots


cdef inline Vec gather(
    const double* values, const int32_t** neighbours, size_t rank, size_t stride
) noexcept nogil:
    cdef double[8] lanes
    cdef size_t lane
    for lane in range(8):
        lanes[lane] = values[neighbours[lane][rank] * stride]
    return load(lanes)


cdef inline void measure(
    Neighbourhood* near, const double* points, const double* inverse_rows, size_t d,
    const double** places, const int32_t** neighbours, size_t size,
) noexcept nogil:
    cdef Vec[SIZE] offsets
    cdef double[8] lanes
    cdef Vec place, gap
    cdef Vec* row
    cdef size_t column, i, j
    near.size = size
    for i in range(size):
        near.inverse_rows[i] = gather(inverse_rows, neighbours, i, 1)
    for column in range(d):
        for i in range(8):
            lanes[i] = places[i][column]
        place = load(lanes)
        for i in range(size):
            offsets[i] = sub(gather(points + column, neighbours, i, d), place)
        for i in range(size + 1):
            row = near.squared_distances.entries[i if i < size else <size_t>PLACE]
            place = offsets[i] if i < size else splat(0)
            for j in range(i):
                gap = sub(place, offsets[j])
                row[j] = add(row[j], mul(gap, gap)) if column else mul(gap, gap)


cdef inline Vec curve_at(Vec squared, Vec smoothness, Vec decay, Vec scale) noexcept nogil:
    cdef Vec rise = sub(simd.sqrt(add(squared, mul(smoothness, smoothness))), smoothness)
    return simd.div(rise, add(scale, mul(rise, decay)))


cdef inline void apply_curve(
    const Neighbourhood* near, Variogram variogram, double gap, Pairwise* curve
) noexcept nogil:
    """g / (1 + decay g) over its value at one gap, for g = hypot(distance, s) - s."""
    cdef Vec smoothness = splat(variogram.smoothness * gap), decay = splat(variogram.decay)
    cdef Vec at_gap = curve_at(splat(gap * gap), smoothness, decay, splat(gap))
    cdef Vec scale = mul(at_gap, splat(gap))
    cdef size_t row, i, j
    decay = mul(decay, at_gap)
    for i in range(1, near.size + 1):
        row = i if i < near.size else <size_t>PLACE
        for j in range(i):
            curve.entries[row][j] = curve_at(
                near.squared_distances.entries[row][j], smoothness, decay, scale
            )


cdef inline void set_matrix(
    System* system, const Neighbourhood* near, const Pairwise* curve, double nugget
) noexcept nogil:
    cdef Vec first_noise = mul(near.inverse_rows[0], splat(nugget)), shared
    cdef size_t i, j
    system.size = near.size
    for i in range(1, near.size):
        shared = add(curve.entries[i][0], first_noise)
        for j in range(1, i):
            system.rows[i][j] = sub(add(shared, curve.entries[j][0]), curve.entries[i][j])
        system.rows[i][i] = add(
            add(shared, curve.entries[i][0]), mul(near.inverse_rows[i], splat(nugget))
        )


cdef inline void set_values(
    System* system, size_t side, const double* values, const int32_t** neighbours
) noexcept nogil:
    cdef Vec first = gather(values, neighbours, 0, 1)
    cdef size_t j
    for j in range(1, system.size):
        system.rows[system.size + side][j] = sub(gather(values, neighbours, j, 1), first)


cdef inline Vec set_place(
    System* system, const Neighbourhood* near, const Pairwise* curve, double nugget
) noexcept nogil:
    """As the second side. Returns the variance of the nearest neighbour's error."""
    cdef const Vec* to_place = curve.entries[<size_t>PLACE]
    cdef Vec shared = add(to_place[0], mul(near.inverse_rows[0], splat(nugget)))
    cdef size_t j
    for j in range(1, near.size):
        system.rows[near.size + 1][j] = sub(add(shared, curve.entries[j][0]), to_place[j])
    return add(shared, to_place[0])


cdef inline Vec eliminate(System* system) noexcept nogil:
    """Gaussian elimination on the matrix and both sides. Returns the determinant."""
    cdef Vec[SIZE] multipliers
    cdef Vec determinant = splat(1), entry
    cdef size_t size = system.size, pivot, i, j
    for pivot in range(1, size):
        for j in range(1, pivot):
            multipliers[j] = mul(system.rows[pivot][j], system.inverse_pivots[j])
        for i in range(pivot, size + 2):
            entry = system.rows[i][pivot]
            for j in range(1, pivot):
                entry = sub(entry, mul(multipliers[j], system.rows[i][j]))
            system.rows[i][pivot] = entry
        # Rounding can eat a pivot where a smooth curve is far above the nugget.
        entry = simd.max(system.rows[pivot][pivot], splat(1e-12))
        system.inverse_pivots[pivot] = simd.div(splat(1), entry)
        determinant = mul(determinant, entry)
    return determinant


cdef inline Vec quadratic_form(const System* system, size_t side) noexcept nogil:
    cdef const Vec* values = system.rows[system.size + side]
    cdef Vec total = splat(0)
    cdef size_t j
    for j in range(1, system.size):
        total = add(total, mul(mul(values[j], values[j]), system.inverse_pivots[j]))
    return total


cdef inline Vec* solve_for_place(System* system) noexcept nogil:
    """The neighbours' coefficients, in the second side's room."""
    cdef Vec* coefficients = system.rows[system.size + 1]
    cdef size_t pivot, j
    coefficients[0] = splat(1)
    for pivot in range(system.size - 1, 0, -1):
        coefficients[pivot] = mul(coefficients[pivot], system.inverse_pivots[pivot])
        coefficients[0] = sub(coefficients[0], coefficients[pivot])
        for j in range(1, pivot):
            coefficients[j] = sub(coefficients[j], mul(coefficients[pivot], system.rows[pivot][j]))
    return coefficients
