# cython: cdivision=True
#
# Many problems at once, one for each group of consecutive rows.

from libc.stddef cimport ptrdiff_t

from ..heap cimport Heap, close_heap, open_heap
from ..host cimport OK, Host, Status, fail, run, stopped, workers_for
from .integrate cimport integrate
from .problem cimport Problem, part_at


cdef struct Groups:
    Host* host
    const Problem* whole
    const ptrdiff_t* row_starts
    const ptrdiff_t* part_starts

# A group's own memory, which is freed as soon as it is answered.
cdef struct GroupHeap:
    Heap heap  # first, so that a pointer to its Host is a pointer to the GroupHeap
    Host* parent
    size_t worker


cdef inline void poll_parent(Host* host) noexcept nogil:
    cdef const GroupHeap* group = <GroupHeap*>host
    if stopped(group.parent, group.worker):
        host.status = group.parent.status


cdef inline Problem problem_of(const Groups* groups, size_t group) noexcept nogil:
    cdef Problem problem = groups.whole[0]
    cdef ptrdiff_t row = groups.row_starts[group], part = groups.part_starts[group]
    problem.n = groups.row_starts[group + 1] - row
    problem.part_count = groups.part_starts[group + 1] - part
    problem.y, problem.x = problem.y + row * problem.columns, problem.x + row * problem.d
    problem.lower = problem.lower + part * problem.d
    problem.upper = problem.upper + part * problem.d
    problem.answers = problem.answers + part * problem.columns
    problem.parts = <double*>part_at(&problem, part)
    problem.detail -= part
    if not 0 <= problem.detail < <ptrdiff_t>problem.part_count:
        problem.detail, problem.errors = -1, NULL
    return problem


cdef inline void integrate_group(void* job, size_t group, size_t worker) noexcept nogil:
    cdef const Groups* groups = <Groups*>job
    cdef Problem problem = problem_of(groups, group)
    cdef GroupHeap own
    cdef Host* host = open_heap(&own.heap)
    own.parent, own.worker, host.poll = groups.host, worker, poll_parent
    if integrate(host, &problem) != OK:
        fail(groups.host, <Status>host.status)
    close_heap(&own.heap)
    if worker == 0:
        groups.host.done = groups.row_starts[group + 1] / (groups.whole.n + 1.0)


cdef inline void integrate_groups(
    Host* host, const Problem* whole, const ptrdiff_t* row_starts, const ptrdiff_t* part_starts,
    size_t count,
) noexcept nogil:
    cdef Groups groups = Groups(host, whole, row_starts, part_starts)
    cdef Problem only
    if count == 1:  # it can have the threads to itself
        only = problem_of(&groups, 0)
        integrate(host, &only)
    else:
        run(host, integrate_group, &groups, count, workers_for(host, 50.0 * whole.n * whole.d))
