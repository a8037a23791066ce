# cython: cdivision=True
#
# The way into the core.

from .host cimport Host
from .kdtree.vector cimport answer_vector
from .line.ordered cimport answer_ordered
from .line.scalar cimport answer_scalar
from .request cimport ORDERED, Request


cdef inline int solve(Host* host, const Request* request) noexcept nogil:
    """Fills `request.out` and returns a Status."""
    if request.quantity == ORDERED:
        answer_ordered(host, request)
    elif request.x.d == 1:
        answer_scalar(host, request)
    else:
        answer_vector(host, request)
    return host.status
