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

_PIXEL_TYPES = [np.dtype(name) for name in ("uint8", "uint16", "int16", "float32", "float64")]
_AXIS_NAMES = [("z", "depth", "plane"), ("y", "lat", "latitude", "row"), ("x", "lon", "longitude", "col", "column")]


class Image(NamedTuple):
    """Values as (depth, rows, columns, bands), and rasters with a value for each pixel. Pickled trees hold one."""

    values: Array
    valid: Array | None
    initial: Array | None = None
    boundaries: Array | None = None
    edges: Raster | None = None
    seeds: Raster | None = None

    def rasters(self) -> tuple[Raster | None, ...]:
        grid = self.values.shape[:3]
        labels = [None if each is None else label_raster(each.reshape(grid)) for each in self[2:4]]
        valid = None if self.valid is None else self.valid.reshape(grid)
        return (aligned(self.values), valid), *labels, self.edges, self.seeds


class Picture(NamedTuple):
    """NumPy or Dask arrays on one grid of (depth, rows, columns). Values, edges and seeds have bands after those."""

    values: Any
    mask: Any
    initial: Any
    boundaries: Any
    edges: Any
    seeds: Any
    nodata: float | None

    def window(self, bounds: list[tuple[int, int]]) -> list[Any]:
        """The fields of a part of it, in a list, since Dask looks inside those."""
        area = tuple(slice(*each) for each in bounds)
        return [*(None if raster is None else raster[area] for raster in self[:-1]), self.nodata]

    def image(self) -> Image:
        """In memory. The values are copied only if their type or order needs that."""
        values, valid = picture_raster(self.values, self.mask, self.nodata)
        initial, boundaries = (None if each is None else computed(each) for each in self[2:4])
        edges, seeds = (None if each is None else picture_raster(each) for each in self[4:6])
        return Image(values, valid, initial, boundaries, edges, seeds)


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

    def layer(self, name: str, raster: Any, has_bands: bool = False) -> Any:
        """As (depth, rows, columns), and then any bands. Its own nodata is masked."""
        if raster is None:
            return None
        raster = self._reprojected(raster, "bilinear" if has_bands and name != "seeds" else "nearest")
        missing = declared_nodata(raster)
        if self.names is not None and is_named(raster) and set(self.names) <= set(raster.dims):
            raster = raster.squeeze([dim for dim in raster.dims if dim not in self.names and raster.sizes[dim] == 1])
            raster = raster.transpose(*self.names, ...)
        raster = plain(raster)
        if has_bands and raster.shape == self.shape:
            raster = raster[..., None]
        elif has_bands and raster.shape[:-1] != self.shape and raster.shape[1:] == self.shape:
            raster = np.moveaxis(raster, 0, -1)
        if raster.shape[: -1 if has_bands else None] != self.shape:
            raise ValueError(f"{name} has shape {raster.shape}, but the image has {self.shape}")
        if missing is not None:
            hide = np.ma.masked_equal
            raster = raster.map_blocks(hide, missing, dtype=raster.dtype) if is_dask(raster) else hide(raster, missing)
        return raster if self.volume else raster[None]

    def _reprojected(self, raster: Any, resampling: str) -> Any:
        """A DataArray that rioxarray places elsewhere, on the image's grid."""
        places = [getattr(each, "rio", None) for each in (self.image, raster)]
        if any(place is None or place.crs is None for place in places):
            return raster
        own, other = ((place.crs, place.shape, place.transform(recalc=True)) for place in places)  # type: ignore[union-attr]
        if own[:2] == other[:2] and own[2].almost_equals(other[2], abs(own[2].determinant) ** 0.5 / 100):
            return raster
        from rasterio.enums import Resampling

        known = raster.astype(np.result_type(raster.dtype, np.float32)).where(raster != raster.rio.nodata)
        known = known.rio.write_nodata(np.nan).rio.reproject_match(self.image, resampling=Resampling[resampling])
        return known.rename({known.rio.y_dim: self.image.rio.y_dim, known.rio.x_dim: self.image.rio.x_dim})


def picture_raster(values: Any, mask: Any = None, nodata: float | None = None) -> Raster:
    values = computed(values)
    valid: Any = None if mask is None else abs(np.ma.filled(computed(mask), 0)) > 0
    if np.ma.is_masked(values):
        unmasked = ~np.ma.getmaskarray(values).any(axis=-1)
        valid = unmasked if valid is None else valid & unmasked
    kind = next((kind for kind in _PIXEL_TYPES if np.can_cast(values.dtype, kind)), _PIXEL_TYPES[-1])
    data = aligned(np.ma.getdata(values), kind)
    if nodata is not None:
        stored = np.float16(nodata) if values.dtype == np.float16 else nodata
        valid = _core.without_nodata((data, valid), float(stored))
    return data, valid


def label_raster(labels: Any) -> Raster:
    """Labels of any type. Masked ones, and NaN, are missing."""
    labels = computed(labels)
    data = np.ma.getdata(labels)
    valid = ~np.ma.getmaskarray(labels) if np.ma.is_masked(labels) else None
    if data.dtype.kind == "f":
        return aligned(data[..., None], np.float64), valid
    if data.dtype.kind not in "bui":
        data = np.unique(data, return_inverse=True)[1].reshape(data.shape)
    # Labels are only compared, so an integer's bytes can stand for it, as several bands.
    return aligned(data[..., None]).view(np.uint8 if data.itemsize == 1 else np.uint16), valid


@contextlib.contextmanager
def extra(name: str) -> Iterator[None]:
    """Names the extra that a failed import belongs to."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}, which vqseg's extra '{name}' installs", name=error.name) from None
