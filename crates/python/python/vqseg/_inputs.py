"""From what users pass to what the native functions take."""

import operator
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Counts = int | Sequence[int] | None
Costs = float | Sequence[float] | None

_PIXEL_TYPES = [np.dtype(name) for name in ("uint8", "uint16", "int16", "float32", "float64")]


class Image(NamedTuple):
    """Values as (depth, rows, columns, bands), and flat rasters."""

    values: Array
    valid: Array | None
    initial: Array | None = None
    boundaries: Array | None = None


class Cuts(NamedTuple):
    counts: list[int]
    costs: list[float]


def aligned(array: ArrayLike, kind: Any = None) -> Array:
    """In the layout that native code needs. An array that came over a socket may start at any byte."""
    return np.require(array, kind, ["C", "A", "E"])


def is_dask(array: Any) -> bool:
    return type(array).__module__.startswith("dask.array")


def bands_last(image: Any, channel_axis: int | None, volume: bool) -> Any:
    """A view with an axis of bands at the end. With no `channel_axis`, an axis beyond the spatial ones is that."""
    spatial = 3 if volume else 2
    if image.ndim == 0:
        raise TypeError("the image must be an array; read a file with Pillow, rasterio or tifffile first")
    if image.ndim == spatial and channel_axis is None:
        return image[..., None]
    if image.ndim != spatial + 1:
        axes = "(depth, rows, columns)" if volume else "(rows, columns)"
        raise ValueError(f"the image has shape {image.shape}, but needs the axes {axes} and at most one of bands")
    if channel_axis is None and image.shape[-1] > 16 and 4 * image.shape[0] <= min(image.shape[-2:]):
        others = "" if volume else ", or volume=True if it is depth"
        raise ValueError(
            f"an image of shape {image.shape} is ambiguous; pass channel_axis=0 if its first axis is bands{others}, "
            "or else channel_axis=-1"
        )
    return np.moveaxis(image, -1 if channel_axis is None else channel_axis, -1)


def same_grid(name: str, raster: Any, shape: tuple[int, ...]) -> Any:
    if np.shape(raster) != shape:
        raise ValueError(f"{name} has shape {np.shape(raster)}, but the image has {shape}")
    return raster


def to_image(
    values: Array,
    mask: ArrayLike | None = None,
    nodata: float | None = None,
    initial: ArrayLike | None = None,
    boundaries: ArrayLike | None = None,
) -> Image:
    """`values` has its bands last. It is copied only if its type or order needs that."""
    grid, data = values.shape[:-1], np.ma.getdata(values)
    if data.dtype.kind not in "buif":
        raise TypeError(f"the image holds {data.dtype}; integers or real numbers are needed")
    valid: list[Any] = [] if mask is None else [abs(np.ma.filled(same_grid("the mask", mask, grid), 0)) > 0]
    if np.ma.is_masked(values):
        valid.append(~np.ma.getmaskarray(values).any(axis=-1))
    if nodata is not None:
        valid.append((data != (data.dtype.type(nodata) if data.dtype.kind == "f" else nodata)).all(axis=-1))
    kind = next((kind for kind in _PIXEL_TYPES if np.can_cast(data.dtype, kind)), _PIXEL_TYPES[-1])
    data = aligned(data, kind)

    def labels(name: str, raster: ArrayLike | None) -> Array | None:
        if raster is None:
            return None
        _, first, inverse = np.unique(same_grid(name, raster, grid), return_index=True, return_inverse=True)
        # Numbered as the command line numbers them, so that both see the same raster in a saved tree.
        return (np.argsort(np.argsort(first)) + 1).astype(np.uint32)[inverse.ravel()]

    return Image(
        data[None] if data.ndim == 3 else data,
        np.logical_and.reduce(valid).ravel() if valid else None,
        labels("the initial partition", initial),
        labels("the boundary raster", boundaries),
    )


def to_cuts(n_regions: Counts, max_cost: Costs) -> tuple[Cuts, bool]:
    """The cuts, and whether they were given as a list."""
    if (n_regions is None) == (max_cost is None):
        raise ValueError("give either n_regions or max_cost")
    given = np.asarray(max_cost if n_regions is None else n_regions)
    if n_regions is None:
        cuts = Cuts([], [float(cost) for cost in given.ravel()])
    else:
        cuts = Cuts([operator.index(count) for count in given.ravel()], [])
    if given.size == 0 or any(count < 1 for count in cuts.counts) or np.isnan(cuts.costs).any():
        raise ValueError("n_regions must be at least 1, and max_cost a number")
    return cuts, given.ndim > 0


def warn_of_unmet_counts(cuts: Cuts, made: Sequence[int]) -> None:
    for asked, count in zip(cuts.counts, made):
        if count != asked:
            reason = "the picture is in that many pieces" if count > asked else "the tree has no finer level"
            warnings.warn(f"made {count} regions, not {asked}: {reason}", stacklevel=3)
