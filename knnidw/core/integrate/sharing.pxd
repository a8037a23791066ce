# cython: cdivision=True
#
# Evens out the cells of points in d dimensions among their k nearest rows.
#
# With S the mean over a row's k nearest, the weights are u - (I - S)'(I - S) u for cells u. The
# change in the estimate is a product of two roughnesses, of the cells and of E[y | x].

from libc.stdint cimport int32_t


cdef struct Site:
    # One distinct point.
    double cell  # for each of its rows
    double rows
    double typical  # the cells around it, as a local measure of 1 / density


cdef inline double likeness(double a, double b) noexcept nogil:
    """1 where two densities differ by no more than chance would give, and less beyond."""
    cdef double low = 1.5 * min(a, b), high = max(a, b)
    return 1.0 if low >= high else (low / high) * (low / high)


cdef inline void share_cell(
    const Site* sites, Py_ssize_t site, const int32_t* neighbours, Py_ssize_t count, double k,
    double* shares, double* weights,
) noexcept nogil:
    """Passes one site's excess on to its `count` neighbours, which are in order of distance."""
    cdef const Site* here = sites + site
    cdef const Site* other
    cdef double wanted = k - here.rows, excess = 0, passed = 0
    cdef Py_ssize_t j, used = 0
    while wanted > 0 and used < count:
        other = sites + neighbours[used]
        shares[used] = min(other.rows, wanted) * likeness(here.typical, other.typical)
        excess += shares[used] * (here.cell - other.cell)
        wanted -= other.rows
        used += 1
    excess *= here.rows / (k * k)
    for j in range(used):
        weights[neighbours[j]] += shares[j] * excess
        passed += shares[j]
    weights[site] -= passed * excess
