"""From the arrays that users pass to those that the native functions take."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

Array = NDArray[Any]
Raster = tuple[Array, Array | None]
"""Values as (depth, rows, columns, bands), and which pixels are valid."""

_AXIS_NAMES = [("z", "depth", "plane"), ("y", "lat", "latitude", "row"), ("x", "lon", "longitude", "col", "column")]


class Image(NamedTuple):
    """What the pickle of a tree holds in format 1: values as (depth, rows, columns, bands), and rasters over them."""

    values: Array
    valid: Array | None
    initial: Array | None = None
    boundaries: Array | None = None
    edges: Raster | None = None
    seeds: Raster | None = None


def aligned(array: ArrayLike, kind: Any = None) -> Array:
    """In the layout that native code needs. An array that came over a socket may start at any byte."""
    return np.require(array, kind, ["C", "A", "E"])


def is_dask(array: Any) -> bool:
    return type(array).__module__.startswith("dask.array")


def computed(array: Any) -> Any:
    """`np.asanyarray` would drop the mask of a Dask array."""
    return array.compute() if is_dask(array) else array


def is_named(array: Any) -> bool:
    if hasattr(array, "data_vars"):
        raise TypeError("a Dataset is not an array; pass one of its variables, or dataset.to_array()")
    return hasattr(array, "dims") and hasattr(array, "attrs")


def plain(array: Any) -> Any:
    """A NumPy or a Dask array."""
    array = array.data if is_named(array) else array
    if isinstance(array, list | tuple) and any(map(np.ma.is_masked, array)):
        return np.ma.stack(array)
    return array if is_dask(array) else np.asanyarray(array)


def _spatial_names(array: Any, volume: bool) -> list[Any] | None:
    """A DataArray's names for depth, rows and columns, if it names the last two as usual."""
    found = [[name for name in array.dims if str(name).lower() in usual] for usual in _AXIS_NAMES]
    if len(found[1]) != 1 or len(found[2]) != 1:
        return None
    others = [name for name in array.dims if name not in found[1] + found[2]]
    unlike_bands = [name for name in others if str(name).lower() not in ("band", "bands", "c", "channel")]
    return (found[0] or unlike_bands or others)[: int(volume)] + found[1] + found[2]


def declared_nodata(array: Any) -> float | None:
    if not is_named(array):
        return None
    if hasattr(array, "rio"):
        return array.rio.nodata  # type: ignore[no-any-return]
    return next((array.attrs[key] for key in ("_FillValue", "missing_value", "nodata") if key in array.attrs), None)


def _bands_last(image: Any, channel_axis: int | None, volume: bool) -> Any:
    """A view with an axis of bands at the end. With no `channel_axis`, an axis beyond the spatial ones is that."""
    spatial = 3 if volume else 2
    if image.ndim == 0:
        raise TypeError("the image must be an array; read a file with Pillow, rasterio or tifffile first")
    if image.ndim == spatial and channel_axis is None:
        return image[..., None]
    if image.ndim != spatial + 1:
        axes = "(depth, rows, columns)" if volume else "(rows, columns)"
        raise ValueError(f"the image has shape {image.shape}, but needs the axes {axes} and at most one of bands")
    if channel_axis is None and _core.may_have_bands_first(image.shape):
        others = "" if volume else ", or volume=True if it is depth"
        raise ValueError(
            f"an image of shape {image.shape} is ambiguous; pass channel_axis=0 if its first axis is bands{others}, "
            "or else channel_axis=-1"
        )
    return np.moveaxis(image, -1 if channel_axis is None else channel_axis, -1)


class Axes:
    """Puts an image's axes in order, and those of the arrays that lie over it. A DataArray's names are followed."""

    def __init__(self, image: Any, volume: bool, channel_axis: int | None) -> None:
        self.names = _spatial_names(image, volume) if is_named(image) and channel_axis is None else None
        if self.names is not None:
            image = image.transpose(*self.names, ...)
            # A cube of one moment, or of one depth, has an axis too many.
            extra = [dim for dim in image.dims[len(self.names) :] if image.sizes[dim] == 1]
            image = image.squeeze(extra[: max(image.ndim - len(self.names) - 1, 0)])
            channel_axis = -1 if image.ndim > len(self.names) else None
        values = _bands_last(plain(image), channel_axis, volume)
        if values.dtype.kind not in "buif":
            raise TypeError(f"the image holds {values.dtype}; integers or real numbers are needed")
        if self.names is None and is_named(image):
            self.names = list(image.dims)
            if image.ndim == values.ndim:
                self.names.pop(-1 if channel_axis is None else channel_axis)
        self.image = image
        self.volume = volume
        self.shape = values.shape[:-1]
        self.values = values if volume else values[None]

    def layer(self, name: str, raster: Any) -> Any:
        """An array that lies over the image, as (depth, rows, columns, bands). A DataArray may be on another grid."""
        names = self.names
        if is_named(raster) and (names is None or not set(names) <= set(raster.dims)):
            names = _spatial_names(raster, self.volume)
        if is_named(raster) and names is not None:
            raster = raster.squeeze([dim for dim in raster.dims if dim not in names and raster.sizes[dim] == 1])
            raster = raster.transpose(*names, ...)
        raster = plain(raster)
        if raster.ndim == len(self.shape):
            raster = raster[..., None]
        elif raster.shape[:-1] != self.shape and raster.shape[1:] == self.shape:
            raster = np.moveaxis(raster, 0, -1)
        if raster.ndim != len(self.shape) + 1:
            raise ValueError(f"{name} has shape {raster.shape}, but the image has {self.shape}")
        return raster if self.volume else raster[None]


@contextlib.contextmanager
def extra(name: str) -> Iterator[None]:
    """Names the extra that a failed import belongs to."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}, which vqseg's extra '{name}' installs", name=error.name) from None
