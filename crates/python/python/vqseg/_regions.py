"""Segmentation."""

import json
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._inputs import Costs, Counts, bands_last, is_dask, to_cuts, to_image
from ._tree import Tree

Weights = Sequence[float] | str | None


def _weights(weights: Weights) -> Any:
    if weights is None:
        return None
    if isinstance(weights, str) and weights.lower() in ("standardize", "standardise"):
        return "standardize"
    if np.ndim(weights) != 1 or not np.isfinite(weights).all():
        raise ValueError(f"band_weights must be 'standardize', or a finite number for each band, not {weights!r}")
    return {"given": weights}


def _recipe(*, band_weights: Weights = None, min_size: int | None = None, **options: Any) -> str:
    known = {"criterion", "shape", "compactness", "lab", "volume", "connectivity", "tolerance", "spacing"}
    for name in options.keys() - known:
        raise TypeError(f"unexpected argument {name!r}")
    if min_size is not None and operator.index(min_size) < 0:
        raise ValueError("min_size must be at least 0")
    if options.get("spacing") is not None and np.shape(options["spacing"]) != (3,):
        raise ValueError("spacing is for volumes, and needs three numbers: depth, height and width")
    for name in "spacing", "shape", "compactness", "tolerance":
        if options.get(name) is not None and not np.isfinite(options[name]).all():
            raise ValueError(f"{name} must be finite")
    recipe = {**options, "band_weights": _weights(band_weights), "min_size": min_size}
    return json.dumps(recipe, default=lambda value: np.asarray(value).tolist(), allow_nan=False)


def merge_tree(
    image: ArrayLike,
    *,
    channel_axis: int | None = None,
    mask: ArrayLike | None = None,
    nodata: float | None = None,
    criterion: str = "variance",
    shape: float | None = None,
    compactness: float | None = None,
    band_weights: Weights = None,
    lab: bool = False,
    connectivity: int | None = None,
    min_size: int | None = None,
    tolerance: float | None = None,
    initial: ArrayLike | None = None,
    boundaries: ArrayLike | None = None,
    volume: bool = False,
    spacing: Sequence[float] | None = None,
) -> Tree:
    """Merges the cheapest adjacent regions until none are left.

    Args:
        image: (rows, columns) or (rows, columns, bands), of any type. Masked, NaN and infinite pixels are nodata.
        channel_axis: The axis of bands, if it is not the last.
        mask: True where pixels are to be segmented, as in scikit-image.
        nodata: The value of missing pixels.
        criterion: "variance", "mumford-shah", "baatz" or "speckle".
        shape: For "baatz", the weight of shape against colour. Default 0.1.
        compactness: For "baatz", the weight of compactness against smoothness. Default 0.5.
        band_weights: One for each band, or "standardize".
        lab: Merge a colour photo in CIELAB.
        connectivity: The number of neighbours: 4 or 8, and in a volume 6 or 26.
        min_size: Leave no smaller region, except islands.
        tolerance: Start from groups of neighbours that differ by at most this in each band.
        initial: Start from these labels.
        boundaries: Never cross the borders of these labels.
        volume: The first spatial axis is depth.
        spacing: A voxel's depth, height and width.
    """
    values = bands_last(np.asanyarray(image), channel_axis, volume)
    checked = to_image(values, mask, nodata, initial, boundaries)
    recipe = _recipe(
        criterion=criterion,
        shape=shape,
        compactness=compactness,
        band_weights=band_weights,
        lab=lab,
        connectivity=connectivity,
        min_size=min_size,
        tolerance=tolerance,
        volume=volume,
        spacing=spacing,
    )
    return Tree(_core.Tree.merge(checked, recipe), checked)


def segment(
    image: Any,
    n_regions: Counts = None,
    *,
    max_cost: Costs = None,
    refine: bool = False,
    tile_size: int | None = None,
    **options: Any,
) -> Any:
    """Labels a picture's regions: `merge_tree(image, **options).cut(n_regions, max_cost=..., refine=...)`.

    A Dask array, or any array with `tile_size`, is merged in tiles as by `vqseg segment --tiled`. That needs Dask.
    The tiles are merged during the call; for a Dask array the labels are then painted lazily.
    """
    cuts, is_list = to_cuts(n_regions, max_cost)
    if tile_size is None and not is_dask(image):
        return merge_tree(image, **options).cut(n_regions, max_cost=max_cost, refine=refine)

    from ._dask_regions import segment_in_tiles

    refused = {"refine": refine} | {name: options.pop(name, None) for name in ("volume", "initial", "boundaries")}
    for name, value in refused.items():
        if value is not None and value is not False:
            raise ValueError(f"tiled merging cannot be combined with {name}")
    values = bands_last(image if is_dask(image) else np.asanyarray(image), options.pop("channel_axis", None), False)
    mask, nodata = options.pop("mask", None), options.pop("nodata", None)
    labels = segment_in_tiles(values, mask, nodata, _recipe(**options), cuts, 512 if tile_size is None else tile_size)
    labels = labels if is_list else labels[..., 0]
    return labels if is_dask(image) else labels.compute()


def merge_graph(
    features: ArrayLike,
    adjacency: Any,
    *,
    sizes: ArrayLike | None = None,
    criterion: str = "variance",
    band_weights: Weights = None,
    min_size: int | None = None,
) -> Tree:
    """Merges the nodes of a graph. A cut has one label for each node.

    Args:
        features: (nodes, bands): each node's mean.
        adjacency: A (nodes, nodes) matrix, sparse or not, of which either triangle is enough. For "mumford-shah" its
            entries are the lengths of the borders.
        sizes: How many pixels each node stands for. Default 1.
        criterion: "variance", "mumford-shah" or "speckle".
        band_weights: One for each band, or "standardize".
        min_size: Leave no smaller region, except islands.
    """
    from scipy import sparse

    if np.ma.is_masked(features) or np.ma.is_masked(sizes):
        raise ValueError("masked values have no meaning in a graph; remove those nodes")
    means = np.require(features, np.float64, ["A", "E"])
    means = means[:, None] if means.ndim == 1 else means
    matrix = sparse.csr_array(adjacency, dtype=np.float64)
    if means.ndim != 2 or matrix.shape != (len(means), len(means)):
        raise ValueError(f"features of shape {means.shape} do not fit an adjacency matrix of shape {matrix.shape}")
    edges = sparse.triu(abs(matrix).maximum(abs(matrix.T)), k=1, format="coo")
    edges.eliminate_zeros()
    pairs = np.column_stack([edges.row, edges.col]).astype(np.uint32)
    counts = None if sizes is None else np.ascontiguousarray(sizes, np.float64).ravel()
    recipe = _recipe(criterion=criterion, band_weights=band_weights, min_size=min_size)
    return Tree(_core.Tree.merge_graph(means, counts, pairs, edges.data, recipe), None)
