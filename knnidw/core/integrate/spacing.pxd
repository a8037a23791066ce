# cython: cdivision=True
#
# How sorted scalar data are spaced: their distinct values, their ends and their wide gaps.
#
# A *level* is a distinct value of x with all the rows that have it.

from libc.math cimport fabs, sqrt

from .. cimport simd
from ..simd cimport Vec


cdef enum:
    END_ROWS = 16   # rows that measure the spacing at an end, to about a quarter
    END_LEVELS = 3  # and the fewest gaps between levels, where rows are tied
    HEAP_LEVELS = 10  # from one round number to the next, at most


cdef struct Stretch:
    # A run of levels, walked inward from an end.
    Py_ssize_t last  # the first row of its last level
    Py_ssize_t gaps
    double length
    double typical_gap  # the mean gap, weighted by length
    double rows  # rows between the middles of its first and last levels
    Py_ssize_t repeats  # gaps that are like the one before
    bint balanced  # every level has the same number of rows


cdef struct End:
    double row_spacing
    double level_spacing
    bint regular  # spaced by a clock or a ruler, so that no gap is due to chance
    double half_gap  # mean distance from a point near the end on to the next level
    double thinning  # spacing at the end over spacing further in; 1 if chance explains it
    double reach  # best guess of how far the support goes on beyond the last row
    double spread  # standard deviation of that guess
    double tail  # how much further it may go, if x seems to thin out


cdef struct WideGap:
    double width  # in row spacings, on the sparser side
    double thinning  # the greater of the two sides'


cdef inline Py_ssize_t level_size(
    const double* x, Py_ssize_t n, Py_ssize_t step, Py_ssize_t row
) noexcept nogil:
    """The number of rows from `row` on, in the direction `step`, that are tied with it."""
    cdef Py_ssize_t stop = row + 1
    while stop < n and x[stop * step] == x[row * step]:
        stop += 1
    return stop - row


cdef inline Py_ssize_t count_close(const double* x, Py_ssize_t n, double tolerance) noexcept nogil:
    cdef Py_ssize_t i, close = 0
    for i in range(1, n):
        close += x[i] - x[i - 1] <= tolerance
    return close


cdef inline Py_ssize_t merge_levels(double* x, Py_ssize_t n) noexcept nogil:
    """Make values equal that differ by rounding alone, as 0.1 * 3 and 0.3 do; count the levels."""
    cdef double tolerance = 1e-12 * (x[n - 1 - n // 4] - x[n // 4])
    cdef Py_ssize_t i, ties = count_close(x, n, 0)
    if count_close(x, n, tolerance) == ties:
        return n - ties
    cdef Py_ssize_t levels = n
    for i in range(1, n):
        if x[i] - x[i - 1] <= tolerance:
            x[i] = x[i - 1]
            levels -= 1
    return levels


cdef inline bint alike(double a, double b) noexcept nogil:
    return fabs(a - b) < 0.2 * a


cdef inline Stretch walk(
    const double* x, Py_ssize_t n, Py_ssize_t step, Py_ssize_t start, Py_ssize_t rows,
    Py_ssize_t gaps,
) noexcept nogil:
    """The stretch from the level at `start` that passes `rows` rows and `gaps` gaps."""
    cdef Py_ssize_t first_size = level_size(x, n, step, start), size = first_size
    cdef Stretch run = Stretch(start, 0, 0, 0, 0, 0, True)
    cdef double gap = 0, previous
    while run.last + size < n and (run.last - start < rows or run.gaps < gaps):
        previous = gap
        gap = fabs(x[(run.last + size) * step] - x[run.last * step])
        run.last += size
        run.gaps += 1
        run.repeats += alike(gap, previous)
        run.length += gap
        size = level_size(x, n, step, run.last)
        run.balanced &= size == first_size
        run.typical_gap += (gap - run.typical_gap) * (gap / run.length)
    run.rows = run.last - start + 0.5 * (size - first_size)
    return run


cdef inline void allow_for_thinning(
    End* end, const Stretch* outer, const Stretch* inner
) noexcept nogil:
    """Spacing that grows by 2 standard errors towards the end suggests a tail, and 3 prove one."""
    cdef double ratio = end.row_spacing / (inner.length / inner.rows)
    # Ties can make the counts large, but a gentle slope is still no tail.
    cdef double chance = 1 + max(sqrt(1 / outer.rows + 1 / inner.rows), 0.25)
    if ratio > chance * chance * chance:
        end.thinning = ratio
    if ratio > chance * chance:
        # By the last few gaps, or by the whole stretch in case they happen to be short.
        end.tail = max(1.5 * min(ratio, 4.0) * end.half_gap, min(ratio, 5.0) * outer.length / 7)


cdef inline void allow_for_rounding(
    End* end, Py_ssize_t size, Py_ssize_t rows, Py_ssize_t gaps
) noexcept nogil:
    """Rounding may cut the last cell short, and its share of the usual count says by how much.

    A support mostly ends at a level or midway between two, so a half or a whole cell is believed
    where the counts allow it.
    """
    cdef double usual = (rows - size) / <double>gaps, fill = size / usual
    cdef double likely = 1 if fill > 0.72 else 0.5, chance = sqrt(likely / usual)
    if fabs(fill - likely) < 2.5 * chance:
        fill = likely
        chance *= 0.7
    end.reach *= max(0.0, 2 * min(fill, 1.0) - 1)
    end.spread *= min(1.0, 2 * chance)


cdef inline bint is_heaped(const double* x, Py_ssize_t n, Py_ssize_t step) noexcept nogil:
    """Whether a level near the end stands out from those beside it, as a round number does."""
    cdef Py_ssize_t row = 0, before = 0, size = 0, after
    for _ in range(HEAP_LEVELS + 2):
        if row == n:
            break
        after = level_size(x, n, step, row)
        if before and size > 1.1 * max(before, after) + 3 * sqrt(size):
            return True
        before, size, row = size, after, row + after
    return False


cdef inline End describe_end(const double* x, Py_ssize_t n, Py_ssize_t step) noexcept nogil:
    """Describe the end at x[0] of the n rows x[0], x[step], ...; step is 1 or -1."""
    cdef Py_ssize_t count = min(END_ROWS, max(n // 3, 10))
    cdef Stretch inner, outer = walk(x, n, step, 0, 0, count)
    if outer.gaps == 0:
        return End(0, 0, False, 0, 1, 0, 0, 0)
    cdef bint regular = 3 * outer.repeats >= 2 * END_ROWS

    # Chance places each row if x is rounded or designed, and otherwise each level with its rows.
    cdef bint by_rows = outer.rows >= 2 * outer.gaps and (regular or outer.gaps < count)
    cdef bint heaped = by_rows and regular and is_heaped(x, n, step)
    cdef Py_ssize_t levels = HEAP_LEVELS if heaped else END_LEVELS
    if by_rows:
        outer = walk(x, n, step, 0, count, levels)
        inner = walk(x, n, step, outer.last, min(4 * count, n - 2 * outer.last), levels)
    else:
        inner = walk(x, n, step, outer.last, 0, max(min(4 * count, n - 2 * outer.last), END_LEVELS))
        outer.rows, inner.rows = outer.gaps, inner.gaps

    cdef double half_gap = 0.5 * outer.typical_gap
    cdef End end = End(
        outer.length / outer.rows, outer.length / outer.gaps, regular, half_gap, 1, half_gap,
        half_gap, 0,
    )
    if inner.gaps:
        allow_for_thinning(&end, &outer, &inner)
    if heaped:  # the last level's count then says nothing about its cell
        end.reach /= 2
    elif by_rows and not outer.balanced:
        allow_for_rounding(
            &end, level_size(x, n, step, 0), outer.last + level_size(x, n, step, outer.last),
            outer.gaps,
        )
    return end


cdef inline Vec spans(const double* x, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    return simd.sub(simd.load(x + stop), simd.load(x + start))


cdef inline unsigned may_be_wide(
    const double* x, Py_ssize_t n, Py_ssize_t row, double width
) noexcept nogil:
    """A quick look at the gaps below eight rows, which rules out nearly all: a mask of the rest."""
    cdef double[2 * END_ROWS + 9] padded
    cdef Py_ssize_t i
    if END_ROWS < row <= n - END_ROWS - 8:
        x += row
    else:
        for i in range(2 * END_ROWS + 9):
            padded[i] = x[min(max(row - END_ROWS - 1 + i, 0), n - 1)]
        x = &padded[END_ROWS + 1]
    cdef Vec gap = spans(x, -1, 0)
    cdef Vec span = simd.max(spans(x, 0, END_ROWS), spans(x, -1 - END_ROWS, -1))
    cdef Vec low = simd.min(simd.min(spans(x, -3, -2), spans(x, -2, -1)), spans(x, 0, 1))
    cdef Vec high = simd.max(simd.max(spans(x, -3, -2), spans(x, -2, -1)), spans(x, 0, 1))
    cdef unsigned regular = simd.less(high, simd.mul(low, simd.splat(1.25)))
    return simd.less(simd.mul(span, simd.splat(width / (2 * END_ROWS))), gap) | (
        regular & simd.less(simd.mul(low, simd.splat(4)), gap)
    )


cdef inline bint is_wide(
    const double* x, Py_ssize_t n, Py_ssize_t row, double width, WideGap* found
) noexcept nogil:
    """On both sides, a wide gap is over `width` row spacings unless the rows are regular, and over
    four level spacings, which a gap due to rounding is not."""
    cdef double gap = x[row] - x[row - 1]
    cdef double step_below = x[row - 1] - x[max(row - 1 - level_size(x + row - 1, row, -1, 0), 0)]
    cdef double step_above = x[min(row + level_size(x, n, 1, row), n - 1)] - x[row]
    if gap <= 2 * min(step_below, step_above):
        return False
    cdef End below = describe_end(x + row - 1, row, -1), above = describe_end(x + row, n - row, 1)
    if not gap > 4 * max(below.level_spacing, above.level_spacing) > 0:
        return False
    found.width = gap / max(below.row_spacing, above.row_spacing)
    found.thinning = max(below.thinning, above.thinning)
    return found.width > width or (below.regular and above.regular)


cdef inline Py_ssize_t find_wide_gap(
    const double* x, Py_ssize_t n, double width, Py_ssize_t start, WideGap* found
) noexcept nogil:
    """The row above the first wide gap after row `start`, or n if there is none."""
    cdef Py_ssize_t row
    cdef unsigned candidates
    for row in range(start + 1, n, 8):
        candidates = may_be_wide(x, n, row, width)
        while candidates:
            if is_wide(x, n, row + simd.lowest_bit(candidates), width, found):
                return row + simd.lowest_bit(candidates)
            candidates &= candidates - 1
    return n
