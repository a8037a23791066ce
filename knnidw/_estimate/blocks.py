"""Makes the nodes that fell in a shape stand for it exactly, to first order.

Nodes near the shape's edge are kept or dropped whole, and for a smooth y that error would outweigh
all others. So its box is cut into blocks, and in each the nodes are scaled and shifted to have the
size and the centroid of the shape's part there.
"""

import numpy as np

from .._input import Array, Floats

MOST_BLOCKS = 16


def blocks_a_side(d: int) -> int:
    return int(MOST_BLOCKS ** (1 / d))


def moments(points: Floats, volumes: Floats | None, box: Floats) -> tuple[Array, Floats]:
    """Each point's block, and a row for each block: its volume, then its sums of coordinates."""
    d = points.shape[1]
    side = blocks_a_side(d)
    steps = ((points - box[0]) / (box[1] - box[0]) * side).astype(np.intp).clip(0, side - 1)
    blocks = steps @ side ** np.arange(d)
    terms = [volumes, *(points.T if volumes is None else points.T * volumes)]
    return blocks, np.transpose([np.bincount(blocks, term, side**d) for term in terms])


def fitted(
    points: Floats, volumes: Floats, box: Floats, sizes: Floats, centroids: Floats
) -> tuple[Floats, Floats]:
    """The nodes, given each block's true figures. A part that has none gets one at its centroid."""
    blocks, sums = moments(points, volumes, box)
    totals = np.where(sums[:, 0] > 0, sums[:, 0], 1)
    points = points + (centroids - sums[:, 1:] / totals[:, None]).take(blocks, axis=0)
    volumes = volumes * (sizes / totals)[blocks]
    points, volumes = np.vstack([points, centroids]), np.append(volumes, sizes * (sums[:, 0] == 0))
    return points.compress(volumes > 0, axis=0), volumes[volumes > 0]
