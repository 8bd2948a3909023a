"""Segmentation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._inputs import to_picture
from ._request import (
    OF_OUTPUT,
    Costs,
    Counts,
    Request,
    Weights,
    is_lazy,
    is_list,
    place_of,
    take_picture,
    to_cuts,
    to_options,
    to_request,
)
from ._tables import to_frame, to_labels
from ._tree import Tree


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
            A DataArray's axis names and nodata value are followed.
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
        initial: Start from these labels. Pixels whose label is masked or NaN start alone.
        boundaries: Never cross the borders of these labels.
        volume: The first spatial axis is depth.
        spacing: A voxel's depth, height and width.
    """
    checked = to_picture(
        image,
        volume=volume,
        channel_axis=channel_axis,
        mask=mask,
        nodata=nodata,
        initial=initial,
        boundaries=boundaries,
    ).image()
    options = to_options(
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
    return Tree(_core.merge(Request(options, checked.rasters())), checked, place_of(image, None, None))


def _is_tiled(image: Any, tiled: bool | None, tile_size: int | None) -> bool:
    return bool(tiled) or tile_size is not None or is_lazy(image)


def segment(
    image: Any,
    n_regions: Counts = None,
    *,
    max_cost: Costs = None,
    refine: bool = False,
    tiled: bool = False,
    tile_size: int | None = None,
    **options: Any,
) -> Any:
    """Labels a picture's regions, as `merge_tree(image, **options).cut(n_regions, max_cost=..., refine=...)` does.

    Args:
        image: An array, a DataArray, a Dask array, a path, or a list of paths that are the bands of one scene.
        tiled: Merge in tiles: many times as fast, in little memory, and close to the exact result. A Dask array is
            always merged so. Its tiles are merged during the call, and its labels are then painted lazily.
        tile_size: The side of a tile. It implies `tiled`.
        options: Those of `merge_tree`. For a path there are also `bands` and `colors`. The files of the command are
            written with `output`, `means`, `classes`, `class_map`, `seed`, `save_tree`, `style`, `rgb`, `lonlat` and
            `overwrite`, and `transform` and `crs` place an array in them.
    """
    cuts = to_cuts(n_regions, max_cost)
    options |= {"refine": refine, "tiled": _is_tiled(image, tiled, tile_size), "tile_size": tile_size}
    if not is_lazy(image) or options.keys() & OF_OUTPUT:
        return to_labels(*_core.labels(to_request(image, cuts, options)), is_list(n_regions, max_cost))

    from ._dask_regions import segment_in_tiles

    picture = take_picture(image, options)
    labels = segment_in_tiles(picture, to_options(cuts, **options), len(cuts))
    labels = labels if options.get("volume") else labels[0]
    return labels if is_list(n_regions, max_cost) else labels[..., 0]


def polygons(image: Any, n_regions: Counts = None, *, max_cost: Costs = None, **options: Any) -> Any:
    """A picture's regions as a GeoDataFrame, with the attributes of the command's GeoPackage. This needs GeoPandas.

    It takes what `segment` does, but writes no file. `transform` and `crs` place an array, and `classes=K` adds the
    column `class`.
    """
    for name in options.keys() & OF_OUTPUT:
        raise TypeError(f"polygons writes no file; pass {name} to segment")
    options["tiled"] = _is_tiled(image, options.get("tiled"), options.get("tile_size"))
    request = to_request(image, to_cuts(n_regions, max_cost), options)
    return to_frame(*_core.layers(request, True), is_list(n_regions, max_cost))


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
    options = to_options(criterion=criterion, band_weights=band_weights, min_size=min_size)
    return Tree(_core.Tree.merge_graph(means, counts, pairs, edges.data, options), None)
