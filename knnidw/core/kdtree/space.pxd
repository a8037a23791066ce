# cython: cdivision=True
#
# Vector data made ready for a search: checked, scaled, and ordered in trees.

from libc.math cimport INFINITY

from ..host cimport OK, Host
from ..request cimport Request
from ..runtime.arrays cimport Interval
from .build cimport build_tree
from .metric cimport Metric
from .scale cimport Scale, add_magnitudes, apply_scale, choose_scale
from .tree cimport Node, Tree, drop_constant_columns, leaf_at, load_points
from .walk cimport Group


cdef struct Space:
    Tree points
    Tree queries  # outside queries get a tree too, so that nearby ones can walk together
    size_t itself  # 1 if each query is one of the points, and so finds itself first
    Scale scale


cdef inline void open_space(
    Host* host, Space* space, const Request* request, const double* carried, size_t leaf_size
) noexcept nogil:
    space.itself = request.queries.values == NULL
    load_points(host, &space.points, request.x, carried, leaf_size)
    if not space.itself:
        load_points(host, &space.queries, request.queries, NULL, leaf_size)
    if host.status != OK:
        return
    if space.itself:
        drop_constant_columns(&space.points)
    cdef Interval magnitudes = add_magnitudes(host, &space.points, Interval(INFINITY, 0))
    if not space.itself:
        magnitudes = add_magnitudes(host, &space.queries, magnitudes)
    if host.status != OK:
        return
    space.scale = choose_scale(magnitudes)
    apply_scale(&space.points, space.scale.factor)
    build_tree(host, &space.points)
    if space.itself:
        space.queries = space.points
    else:
        apply_scale(&space.queries, space.scale.factor)
        build_tree(host, &space.queries)


cdef inline Group group_at(
    const Space* space, Metric metric, size_t start, size_t most
) noexcept nogil:
    """Up to `most` queries from `start` on, all from one leaf."""
    cdef const Node* leaf = leaf_at(&space.queries, start)
    return Group(
        &space.points, metric, space.queries.columns + start, space.queries.stride,
        start, min(most, leaf.start + leaf.count - start), leaf.copies if space.itself else 0,
    )
