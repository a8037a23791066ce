"""Integrals of noisy data sampled at uneven places, from k-nearest-neighbour distances."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import IdentificationError
from ._kernel import theta_kernel
from ._published import density, kth_distance, theta_knn, theta_ordered

__version__ = "0.1.0"
__all__ = [
    "Estimate",
    "Estimates",
    "IdentificationError",
    "Population",
    "Region",
    "average",
    "density",
    "estimate",
    "kth_distance",
    "theta_kernel",
    "theta_knn",
    "theta_ordered",
]

if TYPE_CHECKING:
    from . import models as models
    from . import simulation as simulation
    from ._estimate import Estimate, Estimates, Population, Region, average, estimate
else:

    def __getattr__(name):
        """Loads the larger parts on first use, which keeps `import knnidw` quick."""
        if name in ("models", "simulation"):
            return import_module(f".{name}", __name__)
        if name in __all__:
            return globals().setdefault(name, getattr(import_module("._estimate", __name__), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__, "models", "simulation"})
