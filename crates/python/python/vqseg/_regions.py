"""Segmentation."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._grids import grid_of
from ._options import OF_OUTPUT, Costs, Counts, Weights, to_cuts, to_options
from ._request import Scene, requested
from ._tables import to_frame
from ._tree import Tree


def merge_tree(image: Any, **options: Any) -> Tree:
    """Merges the cheapest adjacent regions until none are left.

    The options are those of `vqseg segment --help`, with underscores, such as `preset="fields"`, `min_size=30` or
    `lab=True`. Where the command takes a file, a layer can also be an array, a DataArray, a GeoDataFrame or a Shapely
    geometry. These are Python's own, or have a form of their own:

    Args:
        image: (rows, columns) or (rows, columns, bands), of any type. Masked, NaN and infinite pixels are nodata.
            It can also be a DataArray, whose axes, nodata, scale and CRS are followed, a path, or a list of paths.
        channel_axis: The axis of bands, if it is not the last.
        transform: A rasterio `Affine` or a GDAL geotransform that places an array.
        crs: Its CRS.
        mask: A layer that is true where pixels are to be segmented, as in scikit-image.
        exclude: A layer of pixels to leave out, a tuple of a raster and the values that do so, or a list of either.
        initial: Labels or polygons to start from. Pixels whose label is masked or NaN start alone.
        measure: Rasters to add to the attributes, by name.
        index: Normalised differences to add to the attributes, such as {"ndvi": (4, 3)}. Bands count from 1.
        where: A condition that regions must pass, such as "hectares>=0.5", or a list of them.
    """
    for name in options.keys() & (OF_OUTPUT | {"tiled", "tile_size"}):
        raise TypeError(f"merge_tree makes the exact tree and writes no file; pass {name} to segment")
    scene = Scene(image, options)
    scene.load()
    with requested(scene.options | {"tiled": False}, scene.arrays) as request:
        native, grid = _core.merge(request)
    return Tree(native, scene, grid_of(scene.axes, grid))


def _scene(image: Any, cuts: tuple[Counts, Costs, Costs], options: dict[str, Any]) -> tuple[Scene, bool]:
    """A scene with the cuts among its options, and whether those are a list."""
    to_cut, is_list = to_cuts(*cuts, options.get("seeds") is not None or options.get("preset") is not None)
    return Scene(image, options | to_cut), is_list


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
        n_regions: A count, a list of counts, or "auto" to choose one by a score. The preset "fields" needs none.
        tiled: Merge in tiles: many times as fast, in little memory, and close to the exact result. That is the default
            under "edges" and "weakest-edge", where tiles are exact, and for a Dask array. Its tiles are merged during
            the call, and its labels are then painted lazily.
        tile_size: The side of a tile. It implies `tiled`.
        options: Those of `merge_tree`. With `classes=K`, a DataArray gets each pixel's class as the coordinate `class`.
            The files of the command are written with `output`, `means`, `class_map`, `save_tree`, `smooth`, `seed`,
            `style`, `rgb`, `lonlat` and `overwrite`.
    """
    options |= {"refine": refine, "tiled": tiled, "tile_size": tile_size}
    scene, is_list = _scene(image, (n_regions, max_cost, mean_size), options)
    with requested(scene.options, scene.arrays) as request:
        levels, tiles, classes, grid = _core.labels(request)
    if tiles is not None:
        from ._dask_regions import painted

        levels = painted(*tiles)
    return grid_of(scene.axes, grid).labels(levels, classes, is_list)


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
    with requested(scene.options, scene.arrays) as request:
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
