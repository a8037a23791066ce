# cython: cdivision=True
#
# A question for `integrate`, and the tables of its answer. The caller checks the sizes.
#
# A *part* is a support that gets a result of its own: a box, a window of a line, or a set of nodes.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint8_t


cdef enum Verdict:
    ANSWERED = 0
    FOLLOWS_Y = 1  # answered, with an interval widened for sampling that follows y
    TOO_FEW_PLACES = 2
    TOO_FAR = 3  # from the rows for their variogram to say anything
    NO_SHAPE = 4  # the support cannot be worked out

cdef struct Nodes:
    const double* points  # row-major; NULL if the parts are boxes
    const double* volumes
    const ptrdiff_t* starts  # of each part, and the end of the last
    const uint8_t* inside  # whether each row lies in a part; NULL if all do
    size_t dimension  # of the support that the nodes stand for; 0 if they are the support

# For one part and one column of y. The components are standard deviations.
cdef struct Answer:
    double value
    double noise
    double interpolation
    double bias
    double support
    double freedom

# The head of a row of doubles, which goes on with the d lower and the d upper bounds used.
cdef struct Part:
    double verdict
    double size
    double rows
    double k
    double effective_rows
    double strays

cdef struct Problem:
    const double* y  # row-major
    const double* x
    size_t n
    size_t d
    size_t columns
    size_t part_count
    const double* lower  # d for each part, infinite where unknown. Several must be windows
    const double* upper
    Nodes nodes
    size_t k  # 0 to fit the weights to y
    bint averaging
    double day  # its length, if scalar x holds dates; else 0
    Answer* answers  # parts by columns
    double* parts
    ptrdiff_t detail  # the part for which the next two are written, or -1
    double* weights  # n, which sum to 1
    double* errors  # columns by n + 1, correlated as the columns' errors are; can be NULL


cdef inline size_t part_width(size_t d) noexcept nogil:
    return sizeof(Part) // sizeof(double) + 2 * d


cdef inline Part* part_at(const Problem* problem, size_t part) noexcept nogil:
    return <Part*>(problem.parts + part * part_width(problem.d))


cdef inline double* bounds_of(Part* part) noexcept nogil:
    return <double*>(part + 1)


cdef inline bint refuse(const Problem* problem, Verdict verdict) noexcept nogil:
    """Refuses every part, and returns False."""
    cdef size_t part
    for part in range(problem.part_count):
        part_at(problem, part).verdict = <int>verdict
    return False
