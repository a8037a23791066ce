"""The fastest other ways to get k-th neighbour distances, each at its best.

A peer is built on x and returns `query(rows, k)`, which gives those rows' squared distances.
"""

from functools import partial

import flannrust
import napf
import numpy as np
import pynanoflann
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree


def _scipy(leaf_size, x):
    tree = cKDTree(x, leaf_size, balanced_tree=False)
    return lambda rows, k: tree.query(rows, k=[k + 1])[0][:, 0] ** 2


def _pykdtree(leaf_size, x):
    tree = KDTree(x, leafsize=leaf_size)
    return lambda rows, k: tree.query(rows, k=k + 1, sqr_dists=True)[0][:, k]


def _napf(leaf_size, x):
    tree = napf.KDT(x, leaf_size=leaf_size)
    return lambda rows, k: tree.knn_search(rows, k + 1, 1)[0][:, k]


def _pynanoflann(leaf_size, x):
    tree = pynanoflann.KDTree(leaf_size=leaf_size)
    tree.fit(x)
    return lambda rows, k: tree.kneighbors(rows, k + 1)[0][:, k] ** 2


def _flannrust(leaf_size, x):
    tree = flannrust.KDTree(x, leaf_size=leaf_size, threads=1)
    return lambda rows, k: tree.query(rows, k=k + 1)[0][:, k]


def _blas(x):
    """Brute force by a matrix product, which is not exact."""
    norms, doubled = np.einsum("ij,ij->i", x, x), -2 * x.T

    def some(rows, k):
        squares = rows @ doubled
        squares += norms
        squares.partition(k, axis=1)
        return squares[:, k] + np.einsum("ij,ij->i", rows, rows)

    return lambda rows, k: in_chunks(some, rows, k, max(16, 2**18 // len(x)))


def in_chunks(query, x, k, size):
    if len(x) <= size:
        return query(x, k)
    return np.concatenate([query(x[i : i + size], k).copy() for i in range(0, len(x), size)])


def in_tree_order(x):
    """Peers are given this order for free. It gains them up to three times on large input."""
    return cKDTree(x, 16).indices


def scalar_distances(x, k):
    """A sort, and a binary search among the midpoints of the windows."""
    order = np.argsort(x)
    line = x[order]
    window = np.searchsorted(line[: -k - 1] + line[k + 1 :], 2 * line)
    return order, np.maximum(line - line[window], line[window + k] - line)


_TREES = {
    "SciPy": _scipy,
    "pykdtree": _pykdtree,
    "napf": _napf,
    "pynanoflann": _pynanoflann,
    "flannrust": _flannrust,
}
PEERS = [(name, partial(tree, size)) for name, tree in _TREES.items() for size in (16, 32, 64)]
PEERS.append(("BLAS", _blas))
