"""Tiled merging as Dask tasks. Each task is one of the steps that the command line calls."""

from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _core
from ._inputs import Array, Cuts, aligned, same_grid, to_image, warn_of_unmet_counts


def _plan(size: list[int], side: int, samples: list[Any], recipe: str, counts: list[int], costs: list[float]) -> Any:
    return _core.plan_tiles(size, side, [to_image(*sample) for sample in samples], recipe, (counts, costs))


def _merge(plan: bytes, tile: int, window: list[Any], recipe: str) -> tuple[bytes, bytes]:
    return _core.merge_tile(plan, tile, to_image(*window), recipe)


def _stitch(plan: bytes, graphs: list[bytes], recipe: str, counts: list[int], costs: list[float]) -> Any:
    return _core.stitch_tiles(plan, graphs, recipe, (counts, costs))


def _paint(labels: bytes, lookups: list[Array], shape: tuple[int, ...]) -> Array:
    return np.stack([_core.paint_tile(labels, aligned(lookup)) for lookup in lookups], axis=-1).reshape(shape)


def segment_in_tiles(values: Any, mask: Any, nodata: float | None, recipe: str, cuts: Cuts, side: int) -> Any:
    """A Dask array of (rows, columns, levels), with one chunk for each tile."""
    size = list(values.shape[:2])
    across, tiles, sample_sets = _core.tile_layout(size, side)
    if mask is not None:
        same_grid("the mask", mask, values.shape[:2])

    def window(bounds: list[int]) -> list[Any]:
        area = np.s_[bounds[0] : bounds[1], bounds[2] : bounds[3]]
        return [values[area], None if mask is None else mask[area], nodata]

    plans = (dask.delayed(_plan)(size, side, [*map(window, each)], recipe, *cuts).compute() for each in sample_sets)
    plan = next(filter(None, plans), None)
    if plan is None:
        raise ValueError("the picture has no valid pixel")
    while plan is not None:
        tasks = [dask.delayed(_merge)(plan, tile, window(bounds), recipe) for tile, (_, bounds) in enumerate(tiles)]
        stitched = dask.delayed(_stitch)(plan, [task[0] for task in tasks], recipe, *cuts)
        kept = [[task[1] for task in tasks], [stitched[2][tile] for tile in range(len(tiles))], stitched[:2]]
        labels, lookups, outcome = dask.persist(*kept)
        plan, counts = outcome.compute()
    warn_of_unmet_counts(cuts, counts)

    blocks = []
    for (core, _), tile_labels, tile_lookups in zip(tiles, labels, lookups):
        shape = (core[1] - core[0], core[3] - core[2], len(counts))
        blocks.append([da.from_delayed(dask.delayed(_paint)(tile_labels, tile_lookups, shape), shape, np.uint32)])
    return da.block([blocks[first : first + across] for first in range(0, len(blocks), across)])
