"""Training on a Dask array without gathering it: a weighted summary of each block, then exact GLA passes."""

from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _core
from ._inputs import Array, aligned
from ._vectors import to_data

SUMMARY = 8
"""Codevectors in a block's summary, for each one asked for."""


def _summarise(block: Array, weights: Array | None, cosine: bool, options: dict[str, Any]) -> tuple[Array, Array]:
    if len(block) == 0 or (weights is not None and not weights.any()):
        return np.empty((0, block.shape[1])), np.empty(0)
    fast = options | {"size": max(256, SUMMARY * options["size"]), "method": "auto", "effort": "fast", "start": None}
    codebook, _, cell_weights, _, _ = _core.train(to_data(block, weights, cosine), fast)
    return codebook, cell_weights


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
    """Each cell's summed offsets and weight, and the total error."""
    shape, shared = (1, len(codebook), codebook.shape[1] + 2), dask.delayed(codebook)
    parts = [dask.delayed(_sums)(*block, cosine, shared) for block in _blocks(vectors, weights)]
    total = da.concatenate([da.from_delayed(part, shape, np.float64) for part in parts]).sum(axis=0).compute()
    return total[:, :-2], total[:, -2:-1], float(total[:, -1].sum())


def train(vectors: Any, weights: Any, cosine: bool, options: dict[str, Any], kind: Any) -> tuple[Array, float, int]:
    """The codebook, whose values fit the type `kind`, its total error, and the number of passes."""
    summaries = dask.compute(
        *(dask.delayed(_summarise)(*block, cosine, options) for block in _blocks(vectors, weights))
    )
    points, point_weights = (np.concatenate(part) for part in zip(*summaries))
    codebook = _core.train(to_data(points, point_weights, cosine), options)[0]
    passes, last_error, tolerance = 0, np.inf, options["tolerance"] or 1e-3
    while True:
        codebook = codebook.astype(kind).astype(np.float64)
        offsets, cell_weights, error = total_sums(vectors, weights, cosine, codebook)
        passes += 1
        if last_error - error <= tolerance * error or passes >= (options["max_steps"] or 50):
            return codebook, error, passes
        codebook, last_error = codebook + offsets / np.where(cell_weights > 0, cell_weights, 1), error
        if cosine:
            codebook /= np.linalg.norm(codebook, axis=1, keepdims=True)
