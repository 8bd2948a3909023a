"""Training on a Dask array without gathering it: a weighted summary of each block, then exact GLA passes."""

import functools
from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _core
from ._inputs import Array, aligned
from ._vectors import codebook_type, to_data


def _summarise(block: Array, weights: Array | None, cosine: bool, capacity: int, seed: int) -> tuple[Array, Array]:
    summary = _core.Summary(capacity, seed)
    summary.add(to_data(block, weights, cosine))
    points, point_weights = summary.arrays()
    return points.astype(codebook_type(block)).reshape(-1, block.shape[1]), point_weights


def _sums(block: Array, weights: Array | None, cosine: bool, codebook: Array) -> Array:
    """For each cell its offsets, its weight, and an equal share of the error, so that blocks simply add up."""
    if len(block) == 0 or (weights is not None and not weights.any()):
        return np.zeros((1, len(codebook), block.shape[1] + 2))
    cell_weights, offsets, error = _core.cell_sums(to_data(block, weights, cosine), aligned(codebook))
    return np.column_stack([offsets, cell_weights, np.full(len(codebook), error / len(codebook))])[None]


def _blocks(vectors: Any, weights: Any) -> list[tuple[Any, Any]]:
    blocks = vectors.rechunk({1: -1}).to_delayed().ravel()
    if weights is None:
        return [(block, None) for block in blocks]
    return list(zip(blocks, da.broadcast_to(weights, vectors.shape[:1]).rechunk(vectors.chunks[:1]).to_delayed()))


def total_sums(vectors: Any, weights: Any, cosine: bool, codebook: Array) -> tuple[Array, Array, float]:
    """Each cell's weight and summed offsets, and the total error."""
    shape, shared = (1, len(codebook), codebook.shape[1] + 2), dask.delayed(codebook)
    parts = [dask.delayed(_sums)(*block, cosine, shared) for block in _blocks(vectors, weights)]
    total = da.concatenate([da.from_delayed(part, shape, np.float64) for part in parts]).sum(axis=0).compute()
    return aligned(total[:, -2]), aligned(total[:, :-2]), float(total[:, -1].sum())


def train(vectors: Any, weights: Any, cosine: bool, options: dict[str, Any], kind: Any) -> tuple[Array, float, int]:
    """The codebook, whose values fit the type `kind`, its total error, and the number of passes."""
    blocks, sizes = _blocks(vectors, weights), np.nan_to_num(vectors.chunks[0], nan=1)
    # Each block has its share of the room.
    rooms = np.ceil(_core.capacity(options, vectors.shape[1]) * sizes / max(sizes.sum(), 1))
    summaries = dask.compute(
        *(
            dask.delayed(_summarise)(*block, cosine, int(room), options["seed"] ^ index << 16)
            for index, (block, room) in enumerate(zip(blocks, rooms))
        )
    )
    points, point_weights = (np.concatenate(part) for part in zip(*summaries))
    sums = functools.partial(total_sums, vectors, weights, cosine)
    return _core.train_in_parts(to_data(points, point_weights, cosine), options, kind == np.float32, sums)
