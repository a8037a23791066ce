# cython: cdivision=True
#
# Student's distribution. With v degrees of freedom, asinh(T / sqrt(v)) has a density proportional
# to cosh^-v, which is smooth and dies away quickly.

from libc.math cimport sqrt

from .elementary cimport exponential, logarithm


cdef enum:
    PANELS = 512  # of Simpson's rule


cdef inline double student_density(double angle, double freedom) noexcept nogil:
    return exponential(-freedom * logarithm((exponential(angle) + exponential(-angle)) / 2))


cdef inline double area_beyond(double angle, double freedom) noexcept nogil:
    cdef double step = (20 / freedom + 7 / sqrt(freedom)) / PANELS
    cdef double total = student_density(angle, freedom)
    cdef size_t i
    for i in range(1, <size_t>PANELS):
        total += (4 if i % 2 else 2) * student_density(angle + i * step, freedom)
    return total * step / 3


cdef inline double critical_value(double level, double freedom) noexcept nogil:
    """The t with P(|T| < t) = level, for one degree of freedom or more.

    The logarithm of the area beyond an angle is concave in it, so Newton's method cannot fail.
    """
    freedom = min(freedom, 1e7)
    cdef double angle = 0, area = area_beyond(0, freedom), target = (1 - level) * area, step
    for _ in range(40):
        step = logarithm(area / target) * area / student_density(angle, freedom)
        angle += step
        if abs(step) < 1e-6 * angle:
            break
        area = area_beyond(angle, freedom)
    return sqrt(freedom) * (exponential(angle) - exponential(-angle)) / 2
