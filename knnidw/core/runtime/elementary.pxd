# cython: cdivision=True
#
# Elementary functions from exactly rounded operations, good to about ten digits. Those of the C
# library differ in their last bits between platforms.

from libc.math cimport frexp, ldexp

from .. cimport simd
from ..simd cimport Vec


cdef struct Phasor:
    double cosine
    double sine


cdef inline double nearest_integer(double a) noexcept nogil:
    """For magnitudes up to 2^51."""
    return (a + 6755399441055744.0) - 6755399441055744.0


cdef inline double logarithm(double a) noexcept nogil:
    cdef int exponent = 0
    cdef double mantissa = frexp(a, &exponent) * 1.4142135623730951
    cdef double s = (mantissa - 1) / (mantissa + 1), q = s * s
    return (exponent - 0.5) * 0.6931471805599453 + s * (
        2 + q * (2 / 3.0 + q * (2 / 5.0 + q * (2 / 7.0 + q * (2 / 9.0 + q * (2 / 11.0)))))
    )


cdef inline double exponential(double a) noexcept nogil:
    if not a > -700:
        return 0
    cdef double halvings = nearest_integer(min(a, 700.0) * 1.4426950408889634)
    cdef double r = a - halvings * 0.6931471805599453, even = 12 + r * r * (4 / 3.0 + r * r / 84)
    cdef double odd = r * (6 + r * r * (1 / 6.0 + r * r / 2520))  # with `even`, Padé's (5, 5)
    return ldexp((even + odd) / (even - odd), <int>halvings)


cdef inline Vec rough_logarithm(Vec a) noexcept nogil:
    """Continuous and increasing, and too low by at most 0.06."""
    return simd.mul(
        simd.sub(simd.rough_log(a), simd.rough_log(simd.splat(1))),
        simd.splat(0.6931471805599453 / 1099511627776.0),
    )


cdef inline Phasor phasor_product(Phasor a, Phasor b) noexcept nogil:
    return Phasor(a.cosine * b.cosine - a.sine * b.sine, a.sine * b.cosine + a.cosine * b.sine)


cdef inline Phasor phasor(double turns) noexcept nogil:
    cdef double a = (turns - nearest_integer(turns)) * 1.5707963267948966, q = a * a
    cdef Phasor part = Phasor(
        1 + q * (-0.5 + q * (1 / 24.0 + q * (-1 / 720.0 + q * (1 / 40320.0 - q * 2.7245e-7)))),
        a * (1 + q * (-1 / 6.0 + q * (1 / 120.0 + q * (-1 / 5040.0 + q * 2.7403e-6)))),
    )
    part = phasor_product(part, part)
    return phasor_product(part, part)
