# cython: cdivision=True
#
# Sorting networks that order eight lists at once, one in each lane, without a branch on the data.
# Item i of the lists is the Vec at `lists + 8 * i`.

from .. cimport simd
from ..simd cimport Vec


cdef inline void order(double* lists, size_t lower, size_t higher) noexcept nogil:
    cdef Vec a = simd.load(lists + 8 * lower), b = simd.load(lists + 8 * higher)
    simd.store(lists + 8 * lower, simd.min(a, b))
    simd.store(lists + 8 * higher, simd.max(a, b))


cdef inline void merge_halves(double* lists, size_t count, size_t gap) noexcept nogil:
    """Orders the items that are `gap` apart, then half as far apart, and so on."""
    cdef size_t start, i
    while gap > 0:
        start = 0
        while start + gap < count:
            for i in range(start, min(start + gap, count - gap)):
                order(lists, i, i + gap)
            start += 2 * gap
        gap //= 2


cdef inline void sort_valleys(double* lists, size_t count) noexcept nogil:
    """Sorts lists that first fall and then rise: a bitonic merge."""
    cdef size_t gap = 1
    while 2 * gap < count:
        gap *= 2
    merge_halves(lists, count, gap)


cdef inline void sort_lists(double* lists, size_t count) noexcept nogil:
    """Sorts any lists: a bitonic sort, in which missing items count as infinite."""
    cdef size_t half = 1, start, i
    while half < count:
        start = 0
        while start + half < count:
            for i in range(min(half, count - start - half)):
                order(lists, start + half - 1 - i, start + half + i)
            merge_halves(lists + 8 * start, min(2 * half, count - start), half // 2)
            start += 2 * half
        half *= 2
