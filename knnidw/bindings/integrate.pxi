# The method behind `estimate`. The Python layer has checked every shape, and keeps the arrays
# contiguous. core/integrate/problem.pxd describes the arguments and the tables.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from .core.host cimport take_doubles
from .core.integrate.frame cimport in_unit
from .core.integrate.groups cimport integrate_groups
from .core.integrate.integrate cimport integrate as solve_problem
from .core.integrate.nodes cimport Lattice, lay_nodes as lay_unit_nodes, nodes_wanted
from .core.integrate.problem cimport Answer, Nodes, Problem, part_width
from .core.integrate.variance cimport standard_error
from .core.runtime.arrays cimport Interval
from .core.runtime.student cimport critical_value as student_critical_value


cdef inline object new_array(int axes, size_t first, size_t second, size_t third):
    cdef cnp.npy_intp[3] shape = [first, second, third]
    return cnp.PyArray_EMPTY(axes, shape, cnp.NPY_DOUBLE, 0)


def integrate(
    y, x, lower, upper, size_t k, size_t workers, bint averaging, double day=0, groups=None,
    nodes=None, Py_ssize_t detail=-1, progress=None,
):
    """Returns the answers, the parts' rows, and the weights and errors of the part `detail`."""
    cdef Problem problem = Problem(
        doubles(y), doubles(x), row_count(x), column_count(x), column_count(y), 0, NULL, NULL,
        Nodes(NULL, NULL, NULL, NULL, 0), k, averaging, day, NULL, NULL, detail, NULL, NULL,
    )
    if nodes is None:
        problem.lower, problem.upper = doubles(lower), doubles(upper)
        problem.part_count = cnp.PyArray_SIZE(<cnp.ndarray>lower) // problem.d
    else:
        points, volumes, starts, inside, dimension = nodes
        problem.nodes = Nodes(
            doubles(points), doubles(volumes), <ptrdiff_t*>doubles(starts),
            <uint8_t*>doubles(inside), dimension,
        )
        problem.part_count = row_count(starts) - 1
    answers = new_array(3, problem.part_count, problem.columns, sizeof(Answer) // sizeof(double))
    parts = new_array(2, problem.part_count, part_width(problem.d), 0)
    problem.answers, problem.parts = <Answer*>doubles(answers), doubles(parts)

    cdef const ptrdiff_t* row_starts = NULL
    cdef const ptrdiff_t* part_starts = NULL
    cdef size_t group_count = 0, rows = problem.n, group
    if groups is not None:
        row_starts, part_starts = <ptrdiff_t*>doubles(groups[0]), <ptrdiff_t*>doubles(groups[1])
        group_count = row_count(groups[0]) - 1
    weights = errors = None
    if detail >= 0:
        for group in range(group_count):
            if part_starts[group] <= detail:
                rows = row_starts[group + 1] - row_starts[group]
        weights, errors = new_doubles(rows), new_array(2, problem.columns, rows + 1, 0)
        problem.weights, problem.errors = doubles(weights), doubles(errors)

    cdef Call call
    cdef Host* host = begin(&call, workers)
    if progress is not None:
        call.progress = <PyObject*>progress
    with nogil:
        if row_starts == NULL:
            solve_problem(host, &problem)
        else:
            integrate_groups(host, &problem, row_starts, part_starts, group_count)
    end(&call)
    return answers, parts, weights, errors


def lay_nodes(x, lower, upper, double filled):
    """Nodes for a box of which the support fills this share, and their shares of the box."""
    cdef size_t n = row_count(x), d = cnp.PyArray_SIZE(<cnp.ndarray>lower), i, j
    cdef const double* rows = doubles(x)
    cdef const double* low = doubles(lower)
    cdef const double* high = doubles(upper)
    cdef Lattice nodes
    cdef double* unit
    cdef Call call
    cdef Host* host = begin(&call, 1)
    try:
        with nogil:
            unit = take_doubles(host, n * d)
            for i in range(n if unit != NULL else 0):
                for j in range(d):
                    unit[i * d + j] = in_unit(rows[i * d + j], Interval(low[j], high[j]))
            nodes = lay_unit_nodes(host, unit, n, d, nodes_wanted(n, filled))
        if host.status == OK:
            points, volumes = new_array(2, nodes.count, d, 0), new_doubles(nodes.count)
            memcpy(doubles(points), nodes.points, nodes.count * d * sizeof(double))
            memcpy(doubles(volumes), nodes.volumes, nodes.count * sizeof(double))
    finally:
        end(&call)
    return lower + (upper - lower) * points, volumes


def line_weights(ordered, double lower, double upper, size_t k):
    """The lengths that the values stand for in [lower, upper], evened out over about k rows."""
    bounds = new_doubles(2)
    bounds[0], bounds[1] = lower, upper
    weights = integrate(ordered, ordered, bounds[:1], bounds[1:], k, 1, True, detail=0)[2]
    weights *= upper - lower
    return weights


def standard_errors(answers):
    """Of a contiguous table of answers, by parts and columns."""
    cdef size_t parts = row_count(answers), columns = cnp.PyArray_DIM(<cnp.ndarray>answers, 1), i
    errors = new_array(2, parts, columns, 0)
    for i in range(parts * columns):
        doubles(errors)[i] = standard_error(<Answer*>doubles(answers) + i)
    return errors


def critical_value(double level, double freedom):
    """The t with P(|T| < t) = level in Student's distribution."""
    return student_critical_value(level, freedom)
