"""Tiled merging as Dask tasks. Each task is one of the steps that the command runs on its threads."""

import itertools
import warnings
from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _core
from ._inputs import Array, Picture, aligned

Bounds = list[tuple[int, int]]
Tiles = tuple[list[int], list[tuple[Bounds, Bounds]]]
"""The number of tiles along each axis, and each tile's core and window."""


def _plan(size: list[int], options: str, samples: list[Any], attempt: int) -> Any:
    return _core.plan_tiles(size, options, [Picture(*sample).image().rasters() for sample in samples], attempt)


def _merge(plan: bytes, options: str, tile: int, window: list[Any]) -> tuple[bytes, bytes]:
    return _core.merge_tile(plan, options, tile, Picture(*window).image().rasters())


def _stitch(plan: bytes, options: str, graphs: list[bytes]) -> Any:
    return _core.stitch_tiles(plan, options, graphs)


def _refine(refinement: bytes, options: str, tile: int, window: list[Any], labels: Array) -> tuple[bytes, bytes]:
    return _core.refine_tile(refinement, options, tile, Picture(*window).image().rasters(), aligned(labels).ravel())


def _paint(labels: bytes, lookups: list[Array], shape: tuple[int, ...]) -> Array:
    return np.stack([_core.paint_tile(labels, aligned(lookup)) for lookup in lookups], axis=-1).reshape(shape)


def _painted(tiles: Tiles, labels: list[Any], lookups: list[Any], levels: int) -> Any:
    """A Dask array of (depth, rows, columns, levels), with one chunk for each tile."""
    blocks = np.empty(len(labels), object)
    for tile, (core, _) in enumerate(tiles[1]):
        shape = (*(end - start for start, end in core), levels)
        blocks[tile] = da.from_delayed(dask.delayed(_paint)(labels[tile], lookups[tile], shape), shape, np.uint32)
    return da.block(blocks.reshape(*tiles[0], 1).tolist())


def _planned(picture: Picture, options: str, attempt: int) -> tuple[bytes, Tiles]:
    size = list(picture.values.shape[:3])
    for density in itertools.count():
        windows = _core.sample_windows(size, options, density)
        if windows is None:
            break
        if planned := dask.delayed(_plan)(size, options, [*map(picture.window, windows)], attempt).compute():
            return planned  # type: ignore[no-any-return]
    raise ValueError("the picture has no valid pixel")


def segment_in_tiles(picture: Picture, options: str, levels: int) -> Any:
    """The labels as (depth, rows, columns, levels)."""
    for attempt in itertools.count():
        plan, tiles = _planned(picture, options, attempt)
        windows = [picture.window(window) for _, window in tiles[1]]
        tasks = [dask.delayed(_merge)(plan, options, *each) for each in enumerate(windows)]
        stitched = dask.delayed(_stitch)(plan, options, [task[0] for task in tasks])
        of_tiles = [stitched[1][tile] for tile in range(len(tasks))]
        labels, lookups, outcome = dask.persist([task[1] for task in tasks], of_tiles, stitched[0])
        is_enough, notices, refinement = outcome.compute()
        if is_enough:
            break
    for notice in notices:
        warnings.warn(notice, stacklevel=3)

    while refinement is not None and (next_tiles := _core.refining_tiles(refinement)):
        before = _painted(tiles, labels, lookups, 1)
        tiles, shared, tasks = next_tiles, dask.delayed(refinement, traverse=False), []
        for tile, (_, window) in enumerate(tiles[1]):
            own = before[tuple(slice(*each) for each in window)]
            tasks.append(dask.delayed(_refine)(shared, options, tile, picture.window(window), own))
        moves, labels = dask.persist([task[0] for task in tasks], [task[1] for task in tasks])
        refinement, of_levels = _core.finish_pass(refinement, list(dask.compute(*moves)))
        lookups = [dask.delayed(of_levels, traverse=False)] * len(labels)
    return _painted(tiles, labels, lookups, levels)
