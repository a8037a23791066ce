"""Makes the nodes that fell in a shape stand for it exactly, to first order.

Nodes near the shape's edge are kept or dropped whole, and for a smooth y that error would outweigh
all others. So its box is cut into blocks, and in each the nodes are scaled and shifted to have the
size and the centroid of the shape's part there.
"""

from functools import partial

import numpy as np

from .._input import Array, Floats

MOST_BLOCKS = 16


def moments(points: Floats, volumes: Floats | None, box: Floats) -> tuple[Array, Floats]:
    """Each point's block, and a row for each block: its volume, then its sums of coordinates."""
    side, blocks = int(MOST_BLOCKS ** (1 / points.shape[1])), np.zeros(len(points), np.intp)
    for column, low, high in zip(points.T, *box.tolist(), strict=True):
        steps = ((column - low) / (high - low) * side).astype(np.intp)
        blocks = side * blocks + np.minimum(np.maximum(steps, 0), side - 1)
    terms = [volumes, *(column if volumes is None else column * volumes for column in points.T)]
    sums = [np.bincount(blocks, term, side ** len(box.T)) for term in terms]
    return blocks, np.array(sums, float).T


def enclosed(path: Floats, box: Floats) -> tuple[Floats, Floats]:
    """Each block's share of what a closed, clockwise path encloses, and the centroid of that.

    With a corner wherever it crosses a line between blocks, the path can be pressed into a block
    by clipping its coordinates. Green's theorem then gives that block's moments.
    """
    side = int(MOST_BLOCKS**0.5)
    starts, width, corners = np.arange(side), (box[1] - box[0]) / side, np.arange(len(path))
    beyond = ((path.T.copy() - box[0, :, None]) / width[:, None])[:, None] - starts[:, None]
    lines = beyond[:, 1:].reshape(-1, len(path))
    line, edge = divmod(np.flatnonzero(np.diff(lines > 0)), len(path) - 1)
    cuts = edge + lines[line, edge] / (lines[line, edge] - lines[line, edge + 1])
    along = np.sort(np.concatenate([corners, cuts]))
    x, y = ((np.interp(along, corners, at) - starts[:, None]).clip(0, 1) for at in beyond[:, 0])
    (dx, x), (dy, y) = ((at[:, 1:] - at[:, :-1], (at[:, 1:] + at[:, :-1]) / 2) for at in (x, y))
    total = partial(np.einsum, "ie,je->ij")  # over the edges, for each block
    sizes = total(dx, y).ravel()
    sums = [total(dx * x, y) + total(dx * dx, dy) / 12, total(dx, y * y + dy * dy / 12) / 2]
    real = sizes > 1e-9 * sizes.max()  # rounding leaves traces in empty blocks
    offsets = (np.reshape(sums, (2, -1)) / np.where(real, sizes, 1)).clip(0, 1)
    centroids = box[0] + (offsets + divmod(np.arange(side**2), side)).T * width
    return sizes * real / sizes[real].sum(), centroids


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
