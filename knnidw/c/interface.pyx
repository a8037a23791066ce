# cython: cdivision=True
#
# The C library's way into the core: checks a request, and runs it on the caller's memory.
# Never compiled as an extension: amalgamate.py takes the Python-free part of its translation.

from libc.math cimport INFINITY, isfinite
from libc.stddef cimport ptrdiff_t
from libc.string cimport memcpy

from ..core.heap cimport Heap, close_heap, open_heap
from ..core.host cimport MAX_COLUMNS, MAX_ROWS, OK, OUT_OF_RANGE, Host, take_doubles
from ..core.integrate.integrate cimport integrate
from ..core.integrate.problem cimport FOLLOWS_Y, Answer, Nodes, Part, Problem, part_width
from ..core.integrate.variance cimport standard_error
from ..core.request cimport DENSITY, DISTANCE, ORDERED, THETA, Points, Quantity, Request
from ..core.runtime.arrays cimport all_finite, extent, sum_of
from ..core.runtime.student cimport critical_value
from ..core.solve cimport solve


# The header numbers its quantities, and the statuses that are not listed here, as the core does.
cdef extern from "knnidw.h" nogil:
    enum:
        KNNIDW_NULL_POINTER
        KNNIDW_BAD_SHAPE
        KNNIDW_BAD_K
        KNNIDW_BAD_QUANTITY
        KNNIDW_BAD_SUPPORT
        KNNIDW_BAD_LEVEL
        KNNIDW_TOO_FEW_PLACES  # and the other refusals, in the order of the core's verdicts

    ctypedef struct knnidw_request:
        int quantity
        const double* x
        size_t n
        size_t d
        const size_t* ks
        size_t k_count
        const double* y
        size_t y_columns

    ctypedef struct knnidw_problem:
        const double* y
        const double* x
        size_t n
        size_t d
        const double* lower
        const double* upper
        const double* nodes
        const double* volumes
        size_t node_count
        size_t k
        int average
        double confidence_level

    ctypedef struct knnidw_result:
        double value
        double standard_error
        double low
        double high
        double noise
        double interpolation
        double bias
        double support
        double degrees_of_freedom
        double support_size
        size_t strays
        int follows_y

    ctypedef struct knnidw_allocator:
        void* (*allocate)(void* context, size_t size) noexcept nogil
        void (*release)(void* context, void* block) noexcept nogil
        void* context

# Memory borrowed from the caller's allocator.
cdef struct Loan:
    Host host  # first, so that a pointer to it is a pointer to the Loan
    const knnidw_allocator* lender
    void* last_block  # each block starts with a pointer to the one before, perhaps unaligned

ctypedef int (*Job)(Host* host, void* asked) noexcept nogil

cdef struct Estimation:
    const knnidw_problem* asked
    knnidw_result* result
    double* weights


cdef inline void* borrow(Host* host, size_t size) noexcept nogil:
    cdef Loan* loan = <Loan*>host
    cdef char* block = <char*>loan.lender.allocate(loan.lender.context, sizeof(void*) + size)
    if block == NULL:
        return NULL
    memcpy(block, &loan.last_block, sizeof(void*))
    loan.last_block = block
    return block + sizeof(void*)


cdef inline int run_with_memory(
    Job job, void* asked, const knnidw_allocator* lender
) noexcept nogil:
    """The lender's, or else the heap's."""
    cdef Heap heap
    cdef Loan loan = Loan(Host(borrow, NULL, NULL, 1, OK, 0, NULL), lender, NULL)
    cdef Host* own = open_heap(&heap)
    cdef void* block
    cdef int status = job(own if lender == NULL else &loan.host, asked)
    close_heap(&heap)
    while loan.last_block != NULL and lender.release != NULL:
        block = loan.last_block
        memcpy(&loan.last_block, block, sizeof(void*))
        lender.release(lender.context, block)
    return status


cdef inline int solve_request(Host* host, void* request) noexcept nogil:
    return solve(host, <Request*>request)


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
    return run_with_memory(solve_request, &request, lender)


cdef inline double bound_at(const double* bounds, size_t column, double unknown) noexcept nogil:
    return unknown if bounds == NULL else bounds[column]


cdef inline int check_problem(const knnidw_problem* asked) noexcept nogil:
    cdef size_t count = asked.node_count, j
    if not (2 <= asked.n <= <size_t>MAX_ROWS and 1 <= asked.d <= <size_t>MAX_COLUMNS):
        return KNNIDW_BAD_SHAPE
    if asked.x == NULL or asked.y == NULL or (count and (not asked.nodes or not asked.volumes)):
        return KNNIDW_NULL_POINTER
    if asked.k >= asked.n:
        return KNNIDW_BAD_K
    if not 0 <= asked.confidence_level < 1:
        return KNNIDW_BAD_LEVEL
    if count > 0 and not (
        count <= <size_t>MAX_ROWS and asked.lower == NULL and asked.upper == NULL
        and all_finite(asked.nodes, count * asked.d)
        and isfinite(sum_of(asked.volumes, count)) and extent(asked.volumes, count).low > 0
    ):
        return KNNIDW_BAD_SUPPORT
    for j in range(asked.d):
        if not bound_at(asked.lower, j, -INFINITY) < bound_at(asked.upper, j, INFINITY):
            return KNNIDW_BAD_SUPPORT
    return OK


cdef inline int solve_problem(Host* host, void* job) noexcept nogil:
    cdef const Estimation* estimation = <Estimation*>job
    cdef const knnidw_problem* asked = estimation.asked
    cdef size_t d = asked.d, i
    cdef double* bounds = take_doubles(host, 2 * d + part_width(d))
    if bounds == NULL:
        return host.status
    for i in range(d):
        bounds[i] = bound_at(asked.lower, i, -INFINITY)
        bounds[d + i] = bound_at(asked.upper, i, INFINITY)
    cdef ptrdiff_t[2] starts = [0, asked.node_count]
    cdef Answer answer
    cdef Problem problem = Problem(
        asked.y, asked.x, asked.n, d, 1, 1, bounds, &bounds[d], Nodes(NULL, NULL, NULL, NULL, 0),
        asked.k, asked.average != 0, 0, &answer, &bounds[2 * d], (estimation.weights != NULL) - 1,
        estimation.weights, NULL,
    )
    if asked.node_count > 0:
        problem.nodes = Nodes(asked.nodes, asked.volumes, &starts[0], NULL, 0)
    if integrate(host, &problem) != OK:
        return host.status
    cdef const Part* part = <Part*>problem.parts
    if part.verdict > <int>FOLLOWS_Y:
        return KNNIDW_TOO_FEW_PLACES + <int>part.verdict - <int>FOLLOWS_Y - 1
    cdef double error = standard_error(&answer), margin = INFINITY
    if not isfinite(abs(answer.value) + error):
        return OUT_OF_RANGE
    if asked.confidence_level > 0:
        margin = error * critical_value(asked.confidence_level, answer.freedom)
    estimation.result[0] = knnidw_result(
        answer.value, error, answer.value - margin, answer.value + margin, answer.noise,
        answer.interpolation, answer.bias, answer.support, answer.freedom, part.size,
        <size_t>part.strays, part.verdict == <int>FOLLOWS_Y,
    )
    for i in range(asked.n if estimation.weights != NULL and not asked.average else 0):
        estimation.weights[i] *= part.size
    return OK


cdef inline int serve_problem(
    const knnidw_problem* asked, const knnidw_allocator* lender, knnidw_result* result,
    double* weights,
) noexcept nogil:
    if asked == NULL or result == NULL or (lender != NULL and lender.allocate == NULL):
        return KNNIDW_NULL_POINTER
    cdef Estimation estimation = Estimation(asked, result, weights)
    return check_problem(asked) or run_with_memory(solve_problem, &estimation, lender)
