/* A malloc that fails on request and counts its blocks, for tests/test_allocation_failure.py.
 * KNNIDW_CHECKS=1 puts this before the extension's source. It includes nothing, as Python.h must
 * come first. */
long allocations_until_failure = -1; /* 0 fails the next one; negative fails none */
long live_blocks = 0;

void *scarce_malloc(__SIZE_TYPE__ size) {
    if (__atomic_fetch_sub(&allocations_until_failure, 1, __ATOMIC_RELAXED) == 0) return 0;
    void *block = __builtin_malloc(size);
    __atomic_fetch_add(&live_blocks, block != 0, __ATOMIC_RELAXED);
    return block;
}

void scarce_free(void *block) {
    __atomic_fetch_sub(&live_blocks, block != 0, __ATOMIC_RELAXED);
    __builtin_free(block);
}

#define malloc scarce_malloc
#define free scarce_free
