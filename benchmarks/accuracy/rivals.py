"""What one would use instead of `estimate`, each with the usual choice of its tuning."""

from typing import Any

import numpy as np
from designs import Array
from scipy import spatial, stats

import knnidw


def usual_k(x: Array) -> int:
    return max(1, round(len(x) ** 0.4 / np.sqrt(x[0].size)))


def inside(y: Array, x: Array, support: Any) -> Array:
    """y set to zero outside a stated support, which is how the published formulas take one."""
    if not isinstance(support, tuple):
        return y
    return y * ((x >= support[0]) & (x <= support[1])).reshape(len(x), -1).all(axis=1)


def bare(y: Array, x: Array, support: Any) -> float:
    return float(knnidw.theta_knn(inside(y, x, support), x, usual_k(x)))


def ordered(y: Array, x: Array, support: Any) -> float:
    return float(knnidw.theta_ordered(inside(y, x, support), x, round(np.log(len(x)))))


def kernel(y: Array, x: Array, support: Any) -> float:
    return float(knnidw.theta_kernel(inside(y, x, support), x))


def cells(y: Array, x: Array, support: Any) -> float:
    """Each point of the support takes the y of the nearest distinct x: in one dimension, the
    trapezoid rule. A bound that is not stated is the sample's own."""
    points = x.reshape(len(x), -1)
    axis = 0 if x.ndim > 1 else None
    sites, which, counts = np.unique(x, axis=axis, return_inverse=True, return_counts=True)
    means = np.bincount(which.ravel(), y) / counts
    region = isinstance(support, knnidw.Region)
    bounds = (support.lower, support.upper) if region else support or (-np.inf, np.inf)
    lower = np.where(np.isfinite(bounds[0]), bounds[0], points.min(axis=0))
    upper = np.where(np.isfinite(bounds[1]), bounds[1], points.max(axis=0))
    if x.ndim == 1:
        edges = np.r_[lower, (sites[1:] + sites[:-1]) / 2, upper]
        return float(np.diff(edges.clip(lower, upper)) @ means)
    power = int(np.log2(4 * len(x))) + 1
    probes = lower + (upper - lower) * stats.qmc.Sobol(len(lower), seed=0).random_base2(power)
    size = np.prod(upper - lower)
    if region:
        probes, size = probes[support.contains(probes)], support.size
    return float(size * means[spatial.KDTree(sites).query(probes)[1]].mean())


RIVALS = {"(1.4)": bare, "(1.5)": ordered, "kernel": kernel, "cells": cells}
SCALAR_ONLY = {"(1.5)", "kernel"}
