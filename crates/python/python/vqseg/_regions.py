"""Segmentation."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._grids import grid_of
from ._options import OF_OUTPUT, Costs, Counts, Weights, to_cuts, to_options
from ._request import Scene, requested
from ._tables import to_frame
from ._tree import Tree


def merge_tree(
    image: Any,
    *,
    preset: str | None = None,
    channel_axis: int | None = None,
    nodata: float | None = None,
    mask: Any = None,
    clip: Any = None,
    exclude: Any = None,
    criterion: str | None = None,
    shape: float | None = None,
    compactness: float | None = None,
    band_weights: Weights = None,
    lab: bool | None = None,
    log: bool | None = None,
    edges: Any = None,
    affinities: bool | None = None,
    blur: float | None = None,
    texture: float | None = None,
    position: float | None = None,
    connectivity: int | None = None,
    min_size: int | None = None,
    tolerance: float | None = None,
    initial: Any = None,
    boundaries: Any = None,
    seeds: Any = None,
    volume: bool | None = None,
    spacing: Sequence[float] | None = None,
    measure: dict[str, Any] | None = None,
    index: dict[str, Sequence[int]] | None = None,
    bands: Sequence[int] | None = None,
    colors: bool | None = None,
    transform: Any = None,
    crs: Any = None,
) -> Tree:
    """Merges the cheapest adjacent regions until none are left.

    A layer is an array, a DataArray, a path, a GeoDataFrame or a Shapely geometry.

    Args:
        image: (rows, columns) or (rows, columns, bands), of any type. Masked, NaN and infinite pixels are nodata.
            It can also be a DataArray, whose axes, nodata value and CRS are followed, a path, or a list of paths.
        preset: "fields", "photo", "superpixels", "radar" or "membranes". Any other option wins over it.
        channel_axis: The axis of bands, if it is not the last.
        nodata: The value of missing pixels.
        mask: A layer that is true where pixels are to be segmented, as in scikit-image.
        clip: Polygons. The labels cover only their box, and pixels outside them are nodata.
        exclude: A layer of pixels to leave out, a tuple of a raster and the values that do so, or a list of either.
        criterion: "variance" (the default), "mumford-shah", "baatz", "speckle" or "edges".
        shape: For "baatz", the weight of shape against colour. Default 0.1.
        compactness: For "baatz", the weight of compactness against smoothness. Default 0.5.
        band_weights: One for each band, or "standardize".
        lab: Merge a colour photo in CIELAB.
        log: Merge logarithms of the values, as suits radar.
        edges: For "edges" and "mumford-shah": a layer that is high on borders, or "auto" to compute one.
        affinities: Whether the edge map is high within objects. Default: if it has a band an axis, and is mostly high.
        blur: Blur the picture first, by this σ. Under "edges" it blurs the map whose basins are found; default 1.
        texture: The weight of texture against colour.
        position: For compact regions: a step of one pixel counts as this share of the picture's deviation.
        connectivity: The number of neighbours: 4 or 8, and in a volume 6 or 26.
        min_size: Leave no smaller region, except islands.
        tolerance: Start from groups of neighbours that differ by at most this in each band.
        initial: Start from these labels or polygons. Pixels whose label is masked or NaN start alone.
        boundaries: Never cross these lines, or the borders of these labels or polygons.
        seeds: Labels or points, of which no region holds two.
        volume: The first spatial axis is depth.
        spacing: A voxel's depth, height and width.
        measure: Rasters to add to the attributes, by name.
        index: Normalised differences to add to the attributes, such as {"ndvi": (4, 3)}. Bands count from 1.
        bands: Of files, the bands to use, counting from 1.
        colors: Of a TIFF with a palette, use the colours.
        transform: A rasterio `Affine` or a GDAL geotransform that places an array.
        crs: Its CRS.
    """
    options = dict(locals())
    scene = Scene(options.pop("image"), options)
    held = None if scene.picture is None else scene.picture.image()
    rasters = None if held is None else held.rasters()
    with requested(scene.options | {"tiled": False}, rasters, scene.place, {}) as request:
        native, grid = _core.merge(request)
    return Tree(native, held, scene, grid_of(scene.axes, grid))


def _scene(image: Any, cuts: tuple[Counts, Costs, Costs], options: dict[str, Any]) -> tuple[Scene, bool]:
    """With the cuts among its options, and whether those are a list."""
    to_cut, is_list = to_cuts(*cuts, options.get("seeds") is not None)
    scene = Scene(image, options | to_cut)
    if scene.is_lazy or "tile_size" in scene.options:
        scene.options["tiled"] = True
    return scene, is_list


def segment(
    image: Any,
    n_regions: Counts = None,
    *,
    max_cost: Costs = None,
    mean_size: Costs = None,
    refine: bool | None = None,
    tiled: bool | None = None,
    tile_size: int | None = None,
    **options: Any,
) -> Any:
    """Labels a picture's regions, as `merge_tree(image, **options).cut(n_regions, max_cost=..., refine=...)` does.

    A DataArray gives a DataArray on the same grid, and so does a path if xarray is installed.

    Args:
        image: An array, a DataArray, a Dask array, a path, or a list of paths that make up one scene.
        n_regions: A count, a list of counts, or "auto" to choose one by a score.
        tiled: Merge in tiles: many times as fast, in little memory, and close to the exact result. A Dask array is
            always merged so. Its tiles are merged during the call, and its labels are then painted lazily.
        tile_size: The side of a tile. It implies `tiled`.
        options: Those of `merge_tree`. With `classes=K`, a DataArray gets each pixel's class as the coordinate `class`.
            The files of the command are written with `output`, `means`, `class_map`, `save_tree`, `smooth`, `seed`,
            `style`, `rgb`, `lonlat` and `overwrite`.
    """
    options |= {"refine": refine, "tiled": tiled, "tile_size": tile_size}
    scene, is_list = _scene(image, (n_regions, max_cost, mean_size), options)
    needs_whole = scene.reads_files or scene.options.keys() & (OF_OUTPUT | {"auto", "mean_sizes", "classes"})
    with scene.request() as request:
        if scene.picture is None or not scene.is_lazy or needs_whole:
            levels, classes, grid = _core.labels(request)
            return grid_of(scene.axes, grid).labels(levels, classes, is_list)
        settled, grid = _core.settle(request)

    from ._dask_regions import segment_in_tiles

    labels = segment_in_tiles(scene.picture, settled, len(json.loads(settled)["cuts"]))
    labels = labels if scene.options.get("volume") else labels[0]
    return grid_of(scene.axes, grid).wrap(labels if is_list else labels[..., 0])


def polygons(
    image: Any, n_regions: Counts = None, *, max_cost: Costs = None, mean_size: Costs = None, **options: Any
) -> Any:
    """A picture's regions as a GeoDataFrame, with the attributes of the command's GeoPackage. This needs GeoPandas.

    It takes what `segment` does, but writes no file. `smooth=1` takes the stairs out of the outlines, and `classes=K`
    adds the column `class`.
    """
    for name in options.keys() & OF_OUTPUT:
        raise TypeError(f"polygons writes no file; pass {name} to segment")
    scene, is_list = _scene(image, (n_regions, max_cost, mean_size), options)
    with scene.request() as request:
        return to_frame(*_core.layers(request, True), is_list)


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
    return Tree(_core.Tree.merge_graph(means, counts, pairs, edges.data, options))
