"""Integrals of noisy data sampled at uneven places, from k-nearest-neighbour distances."""

from ._estimate import Estimate, Region, average, estimate
from ._kernel import theta_kernel
from ._published import density, kth_distance, theta_knn, theta_ordered

__version__ = "0.1.0"
__all__ = [
    "Estimate",
    "Region",
    "average",
    "density",
    "estimate",
    "kth_distance",
    "theta_kernel",
    "theta_knn",
    "theta_ordered",
]
