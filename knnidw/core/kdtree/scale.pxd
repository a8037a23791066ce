# cython: cdivision=True
#
# Keeps squared distances within the range of a double.
#
# Two different coordinates of magnitude 2^-450 or more are at least 2^-502 apart, and the square
# of that is a normal number. Below 2^500, no sum of squares overflows. Data outside that range is
# multiplied by a power of two, which is exact. If it is too wide to fit, the smallest values stay
# "specks", and the distances that they may have spoilt are measured again, magnified.

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, frexp, ldexp

from .. cimport simd
from ..host cimport NOT_FINITE, Host, fail, stopped
from ..runtime.arrays cimport Interval
from ..simd cimport Vec
from .tree cimport Tree, column_of


cdef struct Scale:
    double factor
    bint has_specks
    bint lost_specks  # scaling down rounded them


cdef inline double smallest_trusted_distance() noexcept nogil:
    return 3.2033329522929615e-145  # 2^-480: underflow is below the last bit of its square


cdef inline Interval add_magnitudes(Host* host, const Tree* tree, Interval so_far) noexcept nogil:
    """Widens the range of magnitudes, other than zero, by the tree's. Checks they are finite."""
    cdef Vec zero = simd.splat(0), low = simd.splat(so_far.low), high = simd.splat(so_far.high)
    cdef Vec some
    cdef unsigned finite = 0xFF
    cdef size_t column, i
    for column in range(tree.d):
        if tree.n > 65536 and stopped(host, 0):
            break
        for i in range(0, tree.n, 8):
            some = simd.load_first(column_of(tree, column) + i, tree.n - i, 0)
            some = simd.max(some, simd.sub(zero, some))
            finite &= simd.less(some, simd.splat(INFINITY))
            high = simd.max(high, some)
            low = simd.min(low, simd.if_less(zero, some, some, simd.splat(INFINITY)))
    if finite != 0xFF:
        fail(host, NOT_FINITE)
    return Interval(simd.least(low), simd.greatest(high))


cdef inline Scale choose_scale(Interval magnitudes) noexcept nogil:
    cdef double speck = 3.4395525670743494e-136  # 2^-450
    cdef int exponent = 0
    if speck <= magnitudes.low and magnitudes.high < 3.273390607896142e150:  # 2^500
        return Scale(1, False, False)
    frexp(magnitudes.high, &exponent)
    cdef double factor = ldexp(1, min(500 - exponent, 1000))
    cdef double smallest = magnitudes.low * factor
    return Scale(factor, smallest < speck, factor < 1 and smallest < DBL_MIN)


cdef inline void apply_scale(Tree* tree, double factor) noexcept nogil:
    cdef size_t i
    if factor != 1:
        for i in range(tree.d * tree.stride):
            tree.columns[i] *= factor
