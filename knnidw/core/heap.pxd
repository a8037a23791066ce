# cython: cdivision=True
#
# A Host for one call, on one thread, whose memory comes from malloc.

from libc.stdlib cimport free, malloc

from .host cimport CHECKS, OK, Host


cdef extern from * nogil:
    """
    #if defined(__linux__)
    #include <sys/mman.h>
    #endif
    #if defined(MADV_HUGEPAGE)
    #define knnidw_ask_for_huge_pages(start, size) ((void)madvise(start, size, MADV_HUGEPAGE))
    #else
    #define knnidw_ask_for_huge_pages(start, size) ((void)0)
    #endif
    """
    void ask_for_huge_pages "knnidw_ask_for_huge_pages" (void* start, size_t size)

cdef enum:
    PAGE = 4096
    HUGE_PAGE = 2097152
    MAX_SLACK = 4194304

cdef struct Heap:
    Host host  # first, so that a pointer to it is a pointer to the Heap
    void* last_block  # each block starts with a pointer to the one before
    char* unused
    size_t unused_size
    char local[24576]  # small calls never reach malloc


cdef inline bint grow_heap(Heap* heap, size_t size) noexcept nogil:
    # With room for the requests to come. glibc keeps one large block for the next call, but
    # returns several to the system, and touching new pages costs more than sorting.
    size += 0 if CHECKS else min(3 * min(size, <size_t>MAX_SLACK), <size_t>MAX_SLACK)
    cdef char* block = <char*>malloc(sizeof(void*) + size)
    if block == NULL:
        return False
    if size >= 2 * HUGE_PAGE:
        ask_for_huge_pages(block + (PAGE - <size_t>block % PAGE), size - PAGE)
    (<void**>block)[0] = heap.last_block
    heap.last_block = block
    heap.unused = block + sizeof(void*)
    heap.unused_size = size
    return True


cdef inline void* allocate_from_heap(Host* host, size_t size) noexcept nogil:
    cdef Heap* heap = <Heap*>host
    if size > heap.unused_size and not grow_heap(heap, size):
        return NULL
    heap.unused += size
    heap.unused_size -= size
    return heap.unused - size


cdef inline Host* open_heap(Heap* heap) noexcept nogil:
    heap.host = Host(allocate_from_heap, NULL, NULL, 1, OK, 0, NULL)
    heap.last_block = NULL
    heap.unused = heap.local
    heap.unused_size = 0 if CHECKS else sizeof(heap.local)
    return &heap.host


cdef inline void close_heap(Heap* heap) noexcept nogil:
    cdef void* block
    while heap.last_block != NULL:
        block = heap.last_block
        heap.last_block = (<void**>block)[0]
        free(block)
