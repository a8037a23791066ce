# cython: cdivision=True, boundscheck=False, wraparound=False, binding=False
# cython: freethreading_compatible=True
"""The extension: turns Python objects into the core's pointers, and its statuses into errors."""

from .core cimport simd

include "bindings/arrays.pxi"
include "bindings/team.pxi"
include "bindings/call.pxi"
include "bindings/search.pxi"
include "bindings/integrate.pxi"

INSTRUCTION_SET = simd.NAME.decode("ascii")
