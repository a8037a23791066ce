"""Integrals of noisy data sampled at uneven places, from k-nearest-neighbour distances."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ._errors import IdentificationError
from ._estimate import Estimate, Estimates, Population, Region, average, estimate
from ._kernel import theta_kernel
from ._published import density, kth_distance, theta_knn, theta_ordered

if TYPE_CHECKING:
    from . import models as models
    from . import simulation as simulation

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


def __getattr__(name: str) -> ModuleType:
    """Loads the applications on first use, which keeps `import knnidw` quick."""
    if name in ("models", "simulation"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
