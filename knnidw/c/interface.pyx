# cython: cdivision=True
#
# The C library's way into the core: checks a request, and runs it on the caller's memory.
# Never compiled as an extension: amalgamate.py takes the Python-free part of its translation.

from libc.string cimport memcpy

from ..core.heap cimport Heap, close_heap, open_heap
from ..core.host cimport MAX_COLUMNS, MAX_ROWS, OK, Host
from ..core.request cimport DENSITY, DISTANCE, ORDERED, THETA, Points, Quantity, Request
from ..core.solve cimport solve


# The header numbers its quantities, and the statuses that are not listed here, as the core does.
cdef extern from "knnidw.h" nogil:
    enum:
        KNNIDW_NULL_POINTER
        KNNIDW_BAD_SHAPE
        KNNIDW_BAD_K
        KNNIDW_BAD_QUANTITY

    ctypedef struct knnidw_request:
        int quantity
        const double* x
        size_t n
        size_t d
        const size_t* ks
        size_t k_count
        const double* y
        size_t y_columns

    ctypedef struct knnidw_allocator:
        void* (*allocate)(void* context, size_t size) noexcept nogil
        void (*release)(void* context, void* block) noexcept nogil
        void* context

# Memory borrowed from the caller's allocator.
cdef struct Loan:
    Host host  # first, so that a pointer to it is a pointer to the Loan
    const knnidw_allocator* lender
    void* last_block  # each block starts with a pointer to the one before, perhaps unaligned


cdef inline void* borrow(Host* host, size_t size) noexcept nogil:
    cdef Loan* loan = <Loan*>host
    cdef char* block = <char*>loan.lender.allocate(loan.lender.context, sizeof(void*) + size)
    if block == NULL:
        return NULL
    memcpy(block, &loan.last_block, sizeof(void*))
    loan.last_block = block
    return block + sizeof(void*)


cdef inline int solve_on_loan(
    const Request* request, const knnidw_allocator* lender
) noexcept nogil:
    cdef Loan loan = Loan(Host(borrow, NULL, NULL, 1, OK, 0), lender, NULL)
    cdef int status = solve(&loan.host, request)
    cdef void* block
    while loan.last_block != NULL and lender.release != NULL:
        block = loan.last_block
        memcpy(&loan.last_block, block, sizeof(void*))
        lender.release(lender.context, block)
    return status


cdef inline int solve_on_heap(const Request* request) noexcept nogil:
    cdef Heap heap
    cdef int status = solve(open_heap(&heap), request)
    close_heap(&heap)
    return status


cdef inline bint needs_y(const knnidw_request* asked) noexcept nogil:
    return asked.quantity == <int>THETA or asked.quantity == <int>ORDERED


cdef inline int check(const knnidw_request* asked) noexcept nogil:
    cdef size_t most_columns = MAX_COLUMNS, j
    if not (needs_y(asked) or asked.quantity == <int>DISTANCE or asked.quantity == <int>DENSITY):
        return KNNIDW_BAD_QUANTITY
    if not (
        2 <= asked.n <= <size_t>MAX_ROWS
        and 1 <= asked.d <= (1 if asked.quantity == <int>ORDERED else most_columns)
        and (1 <= asked.y_columns <= most_columns or not needs_y(asked))
    ):
        return KNNIDW_BAD_SHAPE
    if asked.x == NULL or asked.ks == NULL or (needs_y(asked) and asked.y == NULL):
        return KNNIDW_NULL_POINTER
    for j in range(asked.k_count):
        if not 1 <= asked.ks[j] < asked.n:
            return KNNIDW_BAD_K
    return OK if asked.k_count > 0 else <int>KNNIDW_BAD_K


cdef inline int serve(
    const knnidw_request* asked, const knnidw_allocator* lender, double* result
) noexcept nogil:
    if asked == NULL or result == NULL or (lender != NULL and lender.allocate == NULL):
        return KNNIDW_NULL_POINTER
    cdef int status = check(asked)
    if status != OK:
        return status
    cdef Request request = Request(
        <Quantity>asked.quantity, Points(asked.x, asked.n, asked.d, <int>asked.d, 1),
        Points(NULL, 0, 0, 0, 0), asked.ks, asked.k_count, NULL, 0, result,
    )
    if needs_y(asked):
        request.y = asked.y
        request.y_columns = asked.y_columns
    return solve_on_heap(&request) if lender == NULL else solve_on_loan(&request, lender)
