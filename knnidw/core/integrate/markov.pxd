# cython: cdivision=True
#
# Kriging on a line in O(n). With an exponential variogram, E[y | x] is a Markov process: a site
# hears of all those on one side through its neighbour there.
#
# The equations are those of a ladder of resistors, in which a weight is a current. Each gap is a
# resistance, each row drains a unit of it, and some leaks away to the process's mean.

from libc.math cimport sqrt

from .. cimport simd
from ..runtime.arrays cimport ceil_div
from ..runtime.elementary cimport logarithm, rough_logarithm
from ..simd cimport Vec, add, div, load, load_first, mul, splat, store, sub
from .variogram cimport CURVES, NUGGETS, Likelihoods, candidate_nugget


cdef enum:
    STEPS = 16  # that are prepared at once, and whose variances can be multiplied safely

# Across a distance. `lost` is 1 - correlation^2, which would cancel if it were found from that.
cdef struct Step:
    double correlation
    double lost

# Kalman's filter for one curve, with a nugget in each lane. It follows y and the constant 1.
cdef struct Filter:
    Vec variance
    Vec prediction
    Vec constant_error
    Vec squares
    Vec products
    Vec constant_squares
    Vec determinant
    Vec log_determinant

# Consecutive sites, with the nugget as the unit of variance. Gap i follows site i.
cdef struct Ladder:
    size_t count
    double decay
    double sill
    bint by_rank  # each gap is one unit of the variogram's distance, whatever its length
    double* rows
    double* gaps
    double* resistances
    double* halves  # the length of a gap that each site beside it stands for
    double* bridges  # the variance of a gap's integral, given its ends
    double* leaks
    double* rightward  # the share of a site's current that would pass on
    double* leftward
    double* precisions  # of a site's prediction from all others, were the mean known
    double* spare

# Kept undivided, so that the next step need not wait for a division.
cdef struct Fraction:
    double numerator
    double denominator

# A stretch of a gap: the lengths that the sites on its two sides stand for, and what is unknown.
cdef struct Stretch:
    double left
    double right
    double variance


cdef inline Step step_over(double ranges) noexcept nogil:
    """The correlation is exp(-2 asinh(ranges / 2)), which is near exp(-ranges)."""
    cdef double root = 1 / (sqrt(1 + ranges * ranges / 4) + ranges / 2)
    return Step(root * root, ranges * root * (1 + root * root))


cdef inline Vec hyperbola(Vec ranges) noexcept nogil:
    return simd.sqrt(add(splat(1), mul(mul(ranges, ranges), splat(0.25))))


cdef inline void prepare_steps(
    Vec ranges, double sill, double* correlations, double* variances
) noexcept nogil:
    """`step_over` for eight gaps."""
    cdef Vec root = div(splat(1), add(hyperbola(ranges), mul(ranges, splat(0.5))))
    store(correlations, mul(root, root))
    store(variances, mul(mul(ranges, mul(root, splat(sill))), add(splat(1), mul(root, root))))


cdef inline Step both_steps(Step a, Step b) noexcept nogil:
    return Step(a.correlation * b.correlation, a.lost + b.lost - a.lost * b.lost)


cdef inline double rise(Step step) noexcept nogil:
    """The variogram over its sill."""
    return step.lost / (1 + step.correlation)


cdef inline void filter_site(
    Filter* state, Vec y, Vec noise, double correlation, double new_variance
) noexcept nogil:
    cdef Vec total = add(state.variance, noise), inverse = div(splat(1), total)
    cdef Vec error = sub(y, state.prediction), scaled = mul(error, inverse)
    cdef Vec kept = mul(mul(noise, splat(correlation)), inverse)
    state.determinant = mul(state.determinant, total)
    state.squares = add(state.squares, mul(error, scaled))
    state.products = add(state.products, mul(state.constant_error, scaled))
    state.constant_squares = add(
        state.constant_squares,
        mul(mul(state.constant_error, state.constant_error), inverse),
    )
    state.prediction = sub(mul(y, splat(correlation)), mul(kept, error))
    state.constant_error = add(splat(1 - correlation), mul(kept, state.constant_error))
    state.variance = add(
        mul(mul(state.variance, splat(correlation)), kept), splat(new_variance)
    )


cdef inline void add_likelihoods(
    Likelihoods* fits, size_t trend, const double* decays, size_t curves, const double* gaps,
    const double* y, const double* rows, size_t count,
) noexcept nogil:
    """Restricted likelihoods of sites with these gaps after them. A site counts as one reading."""
    cdef Filter[CURVES] filters
    cdef double[CURVES] sills
    cdef double[CURVES][STEPS] correlations, variances
    cdef double[NUGGETS] nuggets, squares, logs
    cdef double scale
    cdef size_t curve, batch, start, size, i
    cdef Vec noise, zero = splat(0), one = splat(1)
    cdef Filter* state
    for i in range(<size_t>NUGGETS):
        nuggets[i] = candidate_nugget(i)
    for curve in range(curves):
        sills[curve] = 1 / rise(step_over(decays[curve]))
        filters[curve] = Filter(splat(sills[curve]), zero, one, zero, zero, zero, one, zero)
    for batch in range(ceil_div(count, STEPS)):
        start = batch * STEPS
        size = min(count - start, <size_t>STEPS)
        for curve in range(curves):
            for i in range(0, size, 8):
                prepare_steps(
                    mul(load_first(gaps + start + i, size - i, 0), splat(decays[curve])),
                    sills[curve], &correlations[curve][i], &variances[curve][i],
                )
        for i in range(size):
            noise = mul(load(nuggets), splat(1 / rows[start + i]))
            for curve in range(curves):
                filter_site(
                    &filters[curve], splat(y[start + i]), noise, correlations[curve][i],
                    variances[curve][i],
                )
        for curve in range(curves):
            state = &filters[curve]
            state.log_determinant = add(state.log_determinant, rough_logarithm(state.determinant))
            state.determinant = one
    for curve in range(curves):
        state = &filters[curve]
        store(logs, add(state.log_determinant, rough_logarithm(state.constant_squares)))
        store(squares, sub(
            state.squares, div(mul(state.products, state.products), state.constant_squares)
        ))
        for i in range(<size_t>NUGGETS):
            scale = max(squares[i], 1e-40) / (count - 1)
            logs[i] += (count - 1) * logarithm(scale)
            fits.logs[trend][curve][i], fits.scales[trend][curve][i] = -logs[i] / 2, scale


cdef inline double extend(
    Fraction* conductance, double drain, double resistance, double* value
) noexcept nogil:
    """Adds a site and a gap to one side of a ladder. Returns the share of a current that passes."""
    cdef double before = conductance.denominator
    cdef double numerator = conductance.numerator + drain * before
    cdef double denominator = before + resistance * numerator, inverse = 1 / denominator
    value[0] = numerator * inverse
    conductance[0] = Fraction(numerator, denominator)
    if denominator > 1e30:
        conductance[0] = Fraction(value[0], 1)
    return before * inverse


cdef inline void build_ladder(Ladder* ladder) noexcept nogil:
    """From its count, decay, sill, rows and gaps. Each array needs room for seven more."""
    cdef size_t last = ladder.count - 1, i, j
    cdef double decay = ladder.decay, sill = ladder.sill
    cdef Vec gaps, ranges, root, rate, half
    cdef double leak = 0.5 / sill, drain
    cdef Fraction left = Fraction(0, 1), right = left
    for i in range(0, last, 8):
        gaps = load_first(ladder.gaps + i, last - i, 0)
        ranges = mul(splat(1) if ladder.by_rank else gaps, splat(decay))
        root, rate = hyperbola(ranges), mul(ranges, splat(2 * sill))
        store(ladder.resistances + i, add(mul(rate, root), splat(1e-100)))
        half = div(splat(0.5), root)
        store(ladder.halves + i, mul(gaps, half))
        store(ladder.spare + i, mul(ranges, half))
        store(
            ladder.bridges + i, div(mul(rate, mul(gaps, gaps)), add(splat(12), mul(ranges, ranges)))
        )
    for i in range(1, last):
        ladder.leaks[i] = (ladder.spare[i - 1] + ladder.spare[i]) * leak
    ladder.leaks[0] = (1 + ladder.spare[0]) * leak
    ladder.leaks[last] = (1 + ladder.spare[last - 1]) * leak
    ladder.precisions[0] = ladder.spare[last] = ladder.rightward[last] = ladder.leftward[0] = 0
    for i in range(last):  # both ways at once, as each waits for its own last step
        j = last - i
        drain = ladder.rows[i] + ladder.leaks[i]
        ladder.rightward[i] = extend(&left, drain, ladder.resistances[i], ladder.precisions + i + 1)
        drain = ladder.rows[j] + ladder.leaks[j]
        ladder.leftward[j] = extend(&right, drain, ladder.resistances[j - 1], ladder.spare + j - 1)
    for i in range(last + 1):
        ladder.precisions[i] += ladder.spare[i] + ladder.leaks[i]


cdef inline double pass_two(
    double current, const double* sources, const double* onward, int step, double* arriving
) noexcept nogil:
    """Passes a current through two sites, for no longer a wait than one would take."""
    cdef double first = onward[0], second = onward[step], added = sources[0] * first
    cdef double both_added = (added + sources[step]) * second
    arriving[0], arriving[step] = current, current * first + added
    return current * (first * second) + both_added


cdef inline void conduct(
    const Ladder* ladder, size_t first, size_t end, const double* sources, double* arriving
) noexcept nogil:
    """The current that reaches each of these sites from the sources at the others."""
    cdef double from_left = 0, from_right = 0
    cdef double* returning = ladder.spare
    cdef size_t i, j
    for i in range(first, end - 1, 2):
        j = first + end - 1 - i
        from_left = pass_two(from_left, sources + i, ladder.rightward + i, 1, arriving + i)
        from_right = pass_two(from_right, sources + j, ladder.leftward + j, -1, returning + j)
    if (end - first) % 2:
        arriving[end - 1], returning[first] = from_left, from_right
    for i in range(first, end):
        arriving[i] += returning[i]


cdef inline void solve_ladder(
    const Ladder* ladder, size_t first, size_t end, const double* sources, double* potentials
) noexcept nogil:
    """A potential is the weight of each row at a site, for sources that are lengths."""
    cdef size_t i
    conduct(ladder, first, end, sources, potentials)
    for i in range(first, end):
        potentials[i] = (potentials[i] + sources[i]) / (ladder.precisions[i] + ladder.rows[i])


cdef inline Stretch stretch_of(
    const Ladder* ladder, size_t gap, double before, double length, double after
) noexcept nogil:
    """`before` and `after` are its distances from the sites, which are huge where there is none."""
    cdef double decay = ladder.decay / (ladder.gaps[gap] if ladder.by_rank else 1)
    cdef double ranges = length * decay, half = length / sqrt(4 + ranges * ranges)
    cdef Step left = step_over(before * decay), right = step_over(after * decay)
    cdef Step within = step_over(ranges)
    cdef Step far_left = both_steps(left, within), far_right = both_steps(within, right)
    cdef double scale = half / (both_steps(left, far_right).lost + 1e-300)
    cdef double at_ends = left.lost * (far_right.lost + 2 * within.correlation * right.lost)
    return Stretch(
        scale * (left.correlation * far_right.lost + far_left.correlation * right.lost),
        scale * (far_right.correlation * left.lost + right.correlation * far_left.lost),
        ladder.sill * (
            half * scale * (at_ends + far_left.lost * right.lost)
            + 2 * ranges * length * length / (12 + ranges * ranges)
        ),
    )
