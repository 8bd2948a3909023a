"""From the options that users pass to the request that a native job takes."""

import json
import operator
import os
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._inputs import Picture, is_dask, label_raster, picture_raster, plain, to_picture

Counts = int | Sequence[int] | None
Costs = float | Sequence[float] | None
Weights = Sequence[float] | str | None

_OF_RECIPE = {"criterion", "shape", "compactness", "band_weights", "lab", "volume", "connectivity", "tolerance"}
_OF_RECIPE |= {"min_size", "spacing", "bands"}
_OF_JOB = {"refine", "tiled", "tile_size", "classes", "seed", "colors", "nodata", "mask", "initial", "boundaries"}
OF_OUTPUT = {"output", "means", "class_map", "save_tree", "lonlat", "style", "rgb"}
_OF_ARRAYS = ("channel_axis", "mask", "nodata", "initial", "boundaries")


class Request(NamedTuple):
    """Without an image, the job reads the files that its options name."""

    options: str
    image: Any = None
    tree: Any = None
    transform: Sequence[float] | None = None
    crs: str | None = None
    overwrite: bool = False


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def is_list(n_regions: Counts, max_cost: Costs) -> bool:
    return np.ndim(max_cost if n_regions is None else n_regions) > 0  # type: ignore[arg-type]


def to_cuts(n_regions: Counts, max_cost: Costs) -> list[dict[str, float]]:
    if (n_regions is None) == (max_cost is None):
        raise ValueError("give either n_regions or max_cost")
    given = np.ravel(np.asarray(max_cost if n_regions is None else n_regions))
    if given.size == 0 or np.isnan(given.astype(float)).any() or (n_regions is not None and given.min() < 1):
        raise ValueError("n_regions must be at least 1, and max_cost a number")
    if n_regions is None:
        # JSON has no infinity.
        return [{"max_cost": float(cost)} for cost in np.nan_to_num(given.astype(float))]
    return [{"count": operator.index(count)} for count in given]


def _weights(weights: Weights) -> Any:
    if isinstance(weights, str) and weights.lower() in ("standardize", "standardise"):
        return "standardize"
    if np.ndim(weights) != 1 or not np.isfinite(weights).all():  # type: ignore[arg-type]
        raise ValueError(f"band_weights must be 'standardize', or a finite number for each band, not {weights!r}")
    return {"given": weights}


def to_options(cuts: Sequence[dict[str, float]] = (), inputs: Sequence[Any] = (), **given: Any) -> str:
    """The job's options, as JSON."""
    for name in given.keys() - _OF_RECIPE - _OF_JOB - OF_OUTPUT:
        raise TypeError(f"unexpected argument {name!r}")
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() & {"min_size", "tile_size", "classes", "seed", "connectivity"}:
        if operator.index(given[name]) < 0:
            raise ValueError(f"{name} must be at least 0")
    for name in given.keys() & {"spacing", "shape", "compactness", "tolerance"}:
        if not np.isfinite(given[name]).all():
            raise ValueError(f"{name} must be finite")
    for name in given.keys() & {"refine", "tiled", "lab", "volume", "colors", "lonlat"}:
        given[name] = bool(given[name])
    if np.shape(given.get("spacing", range(3))) != (3,):
        raise ValueError("spacing is for volumes, and needs three numbers: depth, height and width")
    if "band_weights" in given:
        given["band_weights"] = _weights(given["band_weights"])
    if not np.isfinite(given.get("nodata", 0)):
        # These are missing anyway, and no stored value equals the largest float.
        given["nodata"] = np.finfo(float).max
    outputs = given.pop("output", [])
    recipe = {name: given.pop(name) for name in given.keys() & _OF_RECIPE}
    options = {**given, "recipe": recipe, "cuts": cuts, "inputs": inputs}
    options["outputs"] = [outputs] if is_path(outputs) else outputs
    return json.dumps(options, default=lambda value: os.fspath(value) if is_path(value) else np.asarray(value).tolist())


def to_transform(transform: Any) -> Sequence[float] | None:
    """GDAL's six numbers."""
    return transform.to_gdal() if hasattr(transform, "to_gdal") else transform  # type: ignore[no-any-return]


def to_crs(crs: Any) -> str | None:
    if hasattr(crs, "to_wkt"):
        return crs.to_wkt(version="WKT1_GDAL") or crs.to_wkt() or None  # type: ignore[no-any-return]
    return None if crs is None else crs if isinstance(crs, str) else f"EPSG:{operator.index(crs)}"


def place_of(image: Any, transform: Any, crs: Any) -> dict[str, Any]:
    """What is given, or else what rioxarray knows of a DataArray."""
    if transform is None and hasattr(image, "rio") and image.rio.crs is not None:
        steps = [np.diff(image[axis].values) for axis in (image.rio.x_dim, image.rio.y_dim)]
        # Coordinates in float32 are a little uneven.
        if all(np.allclose(each, each[:1], rtol=0.1, atol=0) for each in steps):
            transform = image.rio.transform(recalc=True)
            crs = image.rio.crs if crs is None else crs
        else:
            warnings.warn("the coordinates are not evenly spaced, so polygons and files are in pixels", stacklevel=4)
    return {"transform": to_transform(transform), "crs": to_crs(crs)}


def take_picture(image: Any, options: dict[str, Any]) -> Picture:
    """Removes the options that describe the arrays."""
    for name in options.keys() & {"bands", "colors"}:
        raise TypeError(f"{name} applies only to files")
    of_arrays = {name: options.pop(name, None) for name in _OF_ARRAYS}
    if any(map(is_path, of_arrays.values())):
        raise TypeError("with an array as the image, the mask, initial and boundaries must be arrays too")
    return to_picture(image, volume=bool(options.get("volume")), **of_arrays)


def _lazy(picture: Picture) -> tuple[Any, Any, Any]:
    """For each raster: how to compute a window, a sample of it, its size, and the rows of a chunk."""

    def source(convert: Any, *fields: int) -> Any:
        def read(bounds: list[tuple[int, int]]) -> Any:
            window = picture.window(bounds)
            return convert(*(window[field] for field in fields))

        is_given = picture[fields[0]] is not None
        return (read, read([(0, 1)] * 3), picture.values.shape[:3], picture.values.chunksize[1]) if is_given else None

    return source(picture_raster, 0, 1, 4), source(label_raster, 2), source(label_raster, 3)


def to_request(image: Any, cuts: list[dict[str, float]], options: dict[str, Any]) -> Request:
    """For a path, a list of paths, or any array."""
    overwrite = bool(options.pop("overwrite", False))
    place = place_of(image, options.pop("transform", None), options.pop("crs", None))
    paths = [image] if is_path(image) else image
    if isinstance(paths, list | tuple) and paths and all(map(is_path, paths)):
        rasters = [options.get(name) for name in ("mask", "initial", "boundaries")]
        if any(place.values()) or not all(raster is None or is_path(raster) for raster in rasters):
            raise TypeError("a file has its own transform and crs, and its mask, initial and boundaries are files too")
        return Request(to_options(cuts, paths, **options), overwrite=overwrite)
    picture = take_picture(image, options)
    rasters_in_order = _lazy(picture) if is_dask(picture.values) else picture.image().rasters()
    return Request(to_options(cuts, **options), rasters_in_order, overwrite=overwrite, **place)


def is_lazy(image: Any) -> bool:
    """Whether it is a Dask array, or a DataArray of one."""
    return is_dask(image) or (hasattr(image, "dims") and is_dask(plain(image)))
