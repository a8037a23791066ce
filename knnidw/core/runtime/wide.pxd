# cython: cdivision=True
#
# Numbers with the precision of a double and a far wider range.
#
# In c_d R^d y, any factor or partial product can leave a double's range while the result is
# within it. Scaling by a power of two is exact, so inside that range these round as doubles do.

from libc.math cimport frexp, isfinite, ldexp


# value * 2^exponent
cdef struct Wide:
    double value
    int exponent


cdef inline Wide normalised(Wide a) noexcept nogil:
    cdef int exponent = 0
    cdef double value = frexp(a.value, &exponent)
    return Wide(value, a.exponent + exponent)


cdef inline Wide wide_product(Wide a, Wide b) noexcept nogil:
    if not 1e-300 < abs(a.value * b.value) < 1e300:
        a = normalised(a)
        b = normalised(b)
    return Wide(a.value * b.value, a.exponent + b.exponent)


cdef inline Wide wide_inverse(Wide a) noexcept nogil:
    a = normalised(a)
    return Wide(1 / a.value, -a.exponent)


cdef inline Wide wide_power(double base, size_t power) noexcept nogil:
    cdef Wide result = Wide(1, 0), square = Wide(base, 0)
    while power > 0:
        if power & 1:
            result = wide_product(result, square)
        square = wide_product(square, square)
        power >>= 1
    return result


cdef inline Wide wide_sum(Wide a, Wide b) noexcept nogil:
    if a.exponent == b.exponent and isfinite(a.value + b.value):
        return Wide(a.value + b.value, a.exponent)
    if a.value == 0 or b.value == 0:
        return b if a.value == 0 else a
    a = normalised(a)
    b = normalised(b)
    cdef int top = max(a.exponent, b.exponent)
    return Wide(ldexp(a.value, a.exponent - top) + ldexp(b.value, b.exponent - top), top)


cdef inline bint narrow(Wide a, double* result) noexcept nogil:
    """Converts to a double, and tells whether that holds it."""
    result[0] = a.value if a.exponent == 0 else ldexp(a.value, a.exponent)
    return isfinite(result[0]) and (result[0] != 0 or a.value == 0)
