# cython: cdivision=True
#
# The k-th neighbour distances of sorted scalar data.
#
# A point and its k nearest neighbours are a window of k + 1 consecutive values. The distance
# from the point to the farther end of any such window is at least its k-th distance, and for
# the right window equal to it. So the answer is a minimum over windows, in which trying a few
# too many does no harm. Each function here serves eight points at a time, and writes `count`
# radii rounded up to eight.

from libc.math cimport INFINITY
from libc.stddef cimport ptrdiff_t

from .. cimport simd
from ..runtime.networks cimport sort_valleys
from ..simd cimport Vec


cdef enum:
    STRIDE = 12  # windows that are tried at once: most often enough for eight points
    TRY_ALL_LIMIT = 12  # up to this k, trying all windows is quicker than following the best


cdef inline Vec reach(Vec points, Vec window_low, Vec window_high) noexcept nogil:
    return simd.max(simd.sub(points, window_low), simd.sub(window_high, points))


cdef inline Vec reach_of(Vec points, const double* window, size_t k) noexcept nogil:
    return reach(points, simd.splat(window[0]), simd.splat(window[k]))


cdef inline bint leans_left(const double* window, size_t k, double point) noexcept nogil:
    """True of the windows before the point's best one, and false of those after it."""
    return point - window[0] > window[k] - point


cdef inline unsigned lean_left(const double* windows, size_t k, double point) noexcept nogil:
    """The same for eight consecutive windows."""
    return simd.less(
        simd.sub(simd.load(windows + k), simd.splat(point)),
        simd.sub(simd.splat(point), simd.load(windows)),
    )


cdef inline void follow_windows(
    const double* x, size_t n, size_t k, const double* points, size_t count, double* radii
) noexcept nogil:
    """The two-pointer sweep: as ascending `points` move right, so does their best window."""
    cdef size_t last_window = n - k - 1, window = 0, span = last_window + 1, i
    while span > 1:
        window += span // 2 if leans_left(x + window + span // 2, k, points[0]) else 0
        span -= span // 2

    cdef Vec eight, best
    cdef double last_point
    cdef size_t moved, step
    for i in range(0, count, 8):
        last_point = points[min(i + 8, count) - 1]
        eight = simd.load_first(points + i, count - i, last_point)
        best = reach_of(eight, x + window, k)
        moved = STRIDE
        while moved == STRIDE and window + STRIDE <= last_window:
            for step in range(1, <size_t>STRIDE + 1):
                best = simd.min(best, reach_of(eight, x + window + step, k))
            moved = simd.count(lean_left(x + window + 1, k, last_point))
            moved += simd.count(lean_left(x + window + STRIDE - 7, k, last_point) >> 16 - STRIDE)
            window += moved
        if moved == STRIDE:
            for step in range(window + 1, last_window + 1):
                best = simd.min(best, reach_of(eight, x + step, k))
        simd.store(radii + i, best)


cdef inline Vec shifted(const double* x, size_t n, ptrdiff_t start) noexcept nogil:
    """Eight values from `start` on, where x continues with infinities at both ends."""
    if start >= 0:
        return simd.load_first(x + min(<size_t>start, n), n - min(<size_t>start, n), INFINITY)
    cdef double[8] values
    cdef ptrdiff_t i
    for i in range(start, start + 8):
        values[i - start] = -INFINITY if i < 0 else x[i] if <size_t>i < n else INFINITY
    return simd.load(values)


cdef inline void try_all_windows(
    const double* points, size_t count, size_t k, double* radii
) noexcept nogil:
    """For points of x itself that have k others on each side. `count` is a multiple of eight."""
    cdef Vec eight, best
    cdef size_t i, left
    for i in range(0, count, 8):
        eight = simd.load(points + i)
        best = simd.min(
            simd.sub(eight, simd.load(points + i - k)), simd.sub(simd.load(points + i + k), eight)
        )
        for left in range(1, k):
            best = simd.min(
                best, reach(eight, simd.load(points + i - left), simd.load(points + i + k - left))
            )
        simd.store(radii + i, best)


cdef inline void sweep(
    const double* x, size_t n, size_t k, size_t start, size_t count, double* radii
) noexcept nogil:
    """The k-th distances of x[start:start + count]."""
    cdef size_t head = count, body = 0
    if k <= TRY_ALL_LIMIT:
        head = min(count, (k - min(k, start) + 7) // 8 * 8)
        body = min(count - head, n - start - head - min(k, n - start - head)) // 8 * 8
    if head > 0:
        follow_windows(x, n, k, x + start, head, radii)
    try_all_windows(x + start + head, body, k, radii + head)
    head += body
    if head < count:
        follow_windows(x, n, k, x + start + head, count - head, radii + head)


cdef inline void merge_sides(
    const double* x, size_t n, size_t k, size_t start, double* negated
) noexcept nogil:
    """For eight points, minus the k-th, ..., minus the first distance, as lists of networks.pxd.

    Of the j-th distance to the left and the (k + 1 - j)-th to the right, the smaller is among the
    k nearest. Those rise and then fall with j, so their negatives are a valley.
    """
    cdef Vec eight = simd.load_first(x + start, n - start, x[start]), left, right
    cdef bint inside = k <= start and start + k + 8 <= n
    cdef size_t j
    for j in range(k):
        if inside:
            left, right = simd.load(x + start - j - 1), simd.load(x + start + k - j)
        else:
            left = shifted(x, n, <ptrdiff_t>start - <ptrdiff_t>j - 1)
            right = shifted(x, n, <ptrdiff_t>(start + k - j))
        simd.store(negated + 8 * j, simd.max(simd.sub(left, eight), simd.sub(eight, right)))
    sort_valleys(negated, k)
