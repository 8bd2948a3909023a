"""From the arrays that users pass to those that the native functions take."""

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

    def rasters(self) -> tuple[Raster, Raster | None, Raster | None]:
        grid = self.values.shape[:3]
        initial, boundaries = (None if each is None else label_raster(each.reshape(grid)) for each in self[2:])
        valid = None if self.valid is None else self.valid.reshape(grid)
        return (aligned(self.values), valid), initial, boundaries


class Picture(NamedTuple):
    """NumPy or Dask arrays on one grid of (depth, rows, columns). The values have an axis of bands after those."""

    values: Any
    mask: Any
    initial: Any
    boundaries: Any
    nodata: float | None

    def window(self, bounds: list[tuple[int, int]]) -> list[Any]:
        """The fields of a part of it, in a list, since Dask looks inside those."""
        area = tuple(slice(*each) for each in bounds)
        return [*(None if raster is None else raster[area] for raster in self[:4]), self.nodata]

    def image(self) -> Image:
        """In memory. The values are copied only if their type or order needs that."""
        values, valid = picture_raster(self.values, self.mask, self.nodata)
        return Image(values, valid, *(None if each is None else computed(each) for each in self[2:4]))


def aligned(array: ArrayLike, kind: Any = None) -> Array:
    """In the layout that native code needs. An array that came over a socket may start at any byte."""
    return np.require(array, kind, ["C", "A", "E"])


def is_dask(array: Any) -> bool:
    return type(array).__module__.startswith("dask.array")


def computed(array: Any) -> Any:
    """`np.asanyarray` would drop the mask of a Dask array."""
    return array.compute() if is_dask(array) else array


def _is_named(array: Any) -> bool:
    if hasattr(array, "data_vars"):
        raise TypeError("a Dataset is not an array; pass one of its variables, or dataset.to_array()")
    return hasattr(array, "dims") and hasattr(array, "attrs")


def plain(array: Any) -> Any:
    """A NumPy or a Dask array."""
    array = array.data if _is_named(array) else array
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
    if not _is_named(array):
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


def to_picture(
    image: Any,
    *,
    volume: bool = False,
    channel_axis: int | None = None,
    mask: Any = None,
    nodata: float | None = None,
    initial: Any = None,
    boundaries: Any = None,
) -> Picture:
    """Puts the axes in order, and checks that the rasters fit. A DataArray's names and nodata value are followed."""
    nodata = declared_nodata(image) if nodata is None else nodata
    names = _spatial_names(image, volume) if _is_named(image) and channel_axis is None else None
    if names is not None:
        image = image.transpose(*names, ...)
        channel_axis = -1 if image.ndim > len(names) else None
    values = _bands_last(plain(image), channel_axis, volume)
    if values.dtype.kind not in "buif":
        raise TypeError(f"the image holds {values.dtype}; integers or real numbers are needed")

    def on_grid(name: str, raster: Any) -> Any:
        if raster is None:
            return None
        missing = declared_nodata(raster)
        if names is not None and _is_named(raster) and set(names) <= set(raster.dims):
            raster = raster.squeeze([dim for dim in raster.dims if dim not in names]).transpose(*names)
        raster = plain(raster)
        if raster.shape != values.shape[:-1]:
            raise ValueError(f"{name} has shape {raster.shape}, but the image has {values.shape[:-1]}")
        if missing is not None:
            hide = np.ma.masked_equal
            raster = raster.map_blocks(hide, missing, dtype=raster.dtype) if is_dask(raster) else hide(raster, missing)
        return raster if volume else raster[None]

    return Picture(
        values if volume else values[None],
        on_grid("the mask", mask),
        on_grid("the initial partition", initial),
        on_grid("the boundary raster", boundaries),
        nodata,
    )


def picture_raster(values: Any, mask: Any, nodata: float | None) -> Raster:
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
