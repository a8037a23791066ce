"""The core's status codes as exceptions. Public functions add the row and the way out."""


class IdentificationError(ValueError):
    """The data hold too little evidence to answer. The message gives the cause and the way out."""


class NotFiniteError(ValueError):
    """x or y holds a NaN or an infinity."""


class ZeroDistanceError(ValueError):
    """More than k rows of x are equal, so that the density there is infinite."""


class OutOfRangeError(ValueError):
    """A float64 cannot hold the result."""
