# cython: boundscheck=False, wraparound=False, freethreading_compatible=True
"""Runs knnidw's kernels on many samples in one loop, without the GIL."""

import numpy as np

from knnidw.core.heap cimport Heap, close_heap, open_heap
from knnidw.core.host cimport MAX_ROWS, OK
from knnidw.core.request cimport THETA, Points, Request
from knnidw.core.solve cimport solve


cdef int theta(const double* y, const double* x, size_t n, size_t k, double* out) noexcept nogil:
    cdef Request request = Request(
        quantity=THETA, x=Points(x, n, 1, 1, 0), queries=Points(NULL, 0, 0, 0, 0),
        ks=&k, k_count=1, y=y, y_columns=1, out=out,
    )
    cdef Heap heap
    cdef int status = solve(open_heap(&heap), &request)
    close_heap(&heap)
    return status


def theta_of_each(const double[:, ::1] y, const double[:, ::1] x, Py_ssize_t k):
    """theta_knn for each row of y and x, which is one sample. NaN marks a sample that fails."""
    cdef Py_ssize_t samples = x.shape[0], n = x.shape[1], i
    # The kernels check the values, and trust the sizes.
    if y.shape[0] != samples or y.shape[1] != n or not 1 <= k < n <= MAX_ROWS:
        raise ValueError("y and x must have one shape, (samples, n), and 1 <= k < n")
    thetas = np.full(samples, np.nan)
    cdef double[::1] out = thetas
    cdef double value = 0
    with nogil:
        for i in range(samples):
            if theta(&y[i, 0], &x[i, 0], n, k, &value) == OK:
                out[i] = value
    return thetas
