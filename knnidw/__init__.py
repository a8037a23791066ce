"""Integrals of noisy data sampled at uneven places, from k-nearest-neighbour distances."""

from ._published import density, kth_distance, theta_knn, theta_ordered

__version__ = "0.1.0"
__all__ = ["density", "kth_distance", "theta_knn", "theta_ordered"]
