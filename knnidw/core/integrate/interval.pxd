# cython: cdivision=True
#
# One interval of sorted scalar data, worked through in blocks that stay in the cache.
#
# A row's weight depends only on rows a few k away. Each block is therefore weighed with a margin
# of that size as if it were the whole interval, and only its middle is kept.

from libc.string cimport memcpy

from .cells cimport cell_edges, cell_weights
from .rung cimport Misfits, Rung, add_to_rung, level_residuals, untied_residuals
from .spacing cimport count_close, level_size
from .ties cimport Level, find_levels, split_cells


cdef enum:
    BLOCK_ROWS = 4096
    ROOMS = 6  # arrays in a Block

cdef struct Tiling:
    const double* x
    Py_ssize_t n
    double before  # from the interval's start to x[0]
    double after
    double scale  # 1 / the size of the whole support
    Py_ssize_t top_k
    double* room

cdef struct Block:
    Py_ssize_t start  # the rows kept, which are whole levels
    Py_ssize_t stop
    Py_ssize_t first  # the first row of the margin, at which the arrays below start
    Py_ssize_t size
    double* edges
    double* scratch
    double* weights
    double* below
    double* residuals
    Level* levels  # NULL without ties


cdef inline Py_ssize_t level_start(const Tiling* tiling, Py_ssize_t row) noexcept nogil:
    return 0 if row <= 0 else row + 1 - level_size(tiling.x + row, row + 1, -1, 0)


cdef inline Py_ssize_t level_stop(const Tiling* tiling, Py_ssize_t row) noexcept nogil:
    return tiling.n if row >= tiling.n else row + level_size(tiling.x, tiling.n, 1, row)


cdef inline Py_ssize_t most_rows(Py_ssize_t n, bint tied, Py_ssize_t top_k) noexcept nogil:
    """A bound on a block's edges. A level can be of any size, but room not touched is free."""
    return 1 + (n if tied else min(n, BLOCK_ROWS + 18 * top_k + 32))


cdef inline Block lay_block(const Tiling* tiling, Py_ssize_t start) noexcept nogil:
    # Two running means and the limit on moves reach under 2 k + 3 sqrt(k) ranks. One more level
    # takes the false end.
    cdef Py_ssize_t margin = 3 * tiling.top_k + 4
    cdef Py_ssize_t stop = level_stop(tiling, start + max(<Py_ssize_t>BLOCK_ROWS, 4 * margin) - 1)
    cdef Py_ssize_t first = level_start(tiling, level_start(tiling, start - margin) - 1)
    cdef Py_ssize_t last = level_stop(tiling, level_stop(tiling, stop + margin))
    cdef Py_ssize_t size = last - first, room = size + 1
    cdef double* memory = tiling.room
    cdef Block block = Block(
        start, stop, first, size, memory, memory + room, memory + 2 * room, memory + 3 * room,
        memory + 4 * room, NULL,
    )
    cdef bint tied = count_close(tiling.x + first, size, 0) > 0
    cell_edges(
        tiling.x + first, size, tiling.before if first == 0 else 0,
        tiling.after if last == tiling.n else 0, tiling.scale,
        block.scratch if tied else block.edges,
    )
    if tied:
        block.levels = <Level*>(memory + 5 * room)
        find_levels(tiling.x + first, size, block.levels)
        split_cells(block.levels, size, block.scratch, block.edges)
    return block


cdef inline void find_residuals(
    const Tiling* tiling, Block* block, const double* y, Misfits* misfits
) noexcept nogil:
    cdef Py_ssize_t first = block.first, start = block.start - first, stop = block.stop - first
    if block.levels:
        level_residuals(
            tiling.x + first, y + first, block.levels, block.edges, block.size, start, stop,
            block.scratch, block.residuals, misfits,
        )
        return
    start, stop = max(start - 1, 0), min(stop + 1, block.size)
    misfits.bend += untied_residuals(
        tiling.x + first + start, y + first + start, block.edges + start, stop - start,
        block.residuals + start,
    )


cdef inline void keep(const Block* block, const double* values, double* kept) noexcept nogil:
    """Copies the block's middle to its place among the interval's rows."""
    memcpy(
        kept + block.start, values + block.start - block.first,
        (block.stop - block.start) * sizeof(double),
    )


cdef inline void find_weights(Block* block, Py_ssize_t k) noexcept nogil:
    block.weights, block.below = block.below, block.weights
    cell_weights(block.edges, block.levels, block.size, k, block.scratch, block.weights)


cdef inline void add_block_to_ladders(
    const Tiling* tiling, Block* block, const double* y, Py_ssize_t stride, Py_ssize_t columns,
    const Py_ssize_t* ks, Py_ssize_t k_count, double* noise, Rung* rungs, Misfits* misfits,
) noexcept nogil:
    """Adds to each column's `k_count` rungs and its misfits. `noise` is a block of room each."""
    cdef Py_ssize_t skip = block.start - block.first, count = block.stop - block.start, column, j
    for column in range(columns):
        find_residuals(tiling, block, y + column * stride, misfits + column)
        memcpy(noise + column * count, block.residuals + skip, count * sizeof(double))
    for j in range(k_count):
        find_weights(block, ks[j])
        for column in range(columns):
            add_to_rung(
                rungs + column * k_count + j, block.weights + skip,
                (block.below if j else block.weights) + skip, y + column * stride + block.start,
                noise + column * count, count,
            )
