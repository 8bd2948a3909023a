"""Tiles as Dask tasks. The library drives the steps, just as it does on threads."""

from collections.abc import Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _core
from ._described import Bounds, Described
from ._inputs import Array


def _work(errand: str, step: bytes, task: bytes, blanks: list[Described], windows: list[Any]) -> bytes:
    arrays = [blank._replace(values=values).native() for blank, values in zip(blanks, windows, strict=True)]
    return _core.work_on_window(errand, step, task, arrays)


def run_round(
    arrays: list[Described], errand: str, names: list[str], step: bytes, tasks: list[tuple[Bounds, bytes]]
) -> list[bytes]:
    """Has Dask do one step on many windows of the arrays with these names, and gives the outcomes."""
    needed = [each for each in arrays if each.name in names]
    blanks = [each._replace(values=None, transform=None, crs=None) for each in needed]
    shared = [dask.delayed(each, traverse=False) for each in (errand, step, blanks)]
    work = dask.delayed(_work)
    delayed = [work(*shared[:2], task, shared[2], [each.window(at) for each in needed]) for at, task in tasks]
    return list(dask.compute(*delayed))


def _paint(labels: bytes, shape: tuple[int, ...]) -> Array:
    return np.stack(_core.paint_tile(labels), axis=-1).reshape(shape)


def painted(counts: list[int], tiles: Sequence[tuple[Bounds, bytes]]) -> list[Any]:
    """For each level, a Dask array of (depth, rows, columns) with one chunk for each tile."""
    levels = len(_core.paint_tile(tiles[0][1]))
    blocks = np.empty(len(tiles), object)
    for tile, (core, labels) in enumerate(tiles):
        shape = (*(end - start for start, end in core), levels)
        blocks[tile] = da.from_delayed(dask.delayed(_paint)(labels, shape), shape, np.uint32)
    whole = da.block(blocks.reshape(*counts, 1).tolist())
    return [whole[..., level] for level in range(levels)]
