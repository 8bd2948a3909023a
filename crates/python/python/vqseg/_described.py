"""An array with what it says of itself, as the native opener takes it in place of a file."""

import importlib.util
import json
import operator
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._inputs import Raster, aligned, computed, declared_nodata, is_dask, is_named

Bounds = Sequence[tuple[int, int]]

_PIXEL_TYPES = [np.dtype(name) for name in ("uint8", "uint16", "int16", "float32", "float64")]


class Native(NamedTuple):
    """`raster` is in memory, or else a function that computes a window, a sample, the size and a chunk's rows."""

    name: str
    raster: Any
    transform: Sequence[float] | None
    crs: str | None
    bands: str


class Described(NamedTuple):
    """A NumPy or Dask array of (depth, rows, columns, bands), with its place on the map and what its bands mean."""

    name: str
    values: Any
    bands: list[dict[str, Any]]
    is_labels: bool = False
    transform: Sequence[float] | None = None
    crs: str | None = None

    def window(self, bounds: Bounds) -> Any:
        return self.values[tuple(slice(*each) for each in bounds)]

    def native(self) -> Native:
        if is_dask(self.values):
            sample = self._raster(np.zeros((1, 1, 1, self.values.shape[3]), self.values.dtype))
            size, chunk_rows = self.values.shape[:3], self.values.chunksize[1]
            raster: Any = lambda bounds: self._raster(self.window(bounds)), sample, size, chunk_rows
        else:
            raster = self._raster(self.values)
        return Native(self.name, raster, self.transform, self.crs, json.dumps([] if self.is_labels else self.bands))

    def _raster(self, values: Any) -> Raster:
        """In a type that the library takes. The values are copied only if their type or order needs that."""
        values = computed(values)
        if self.is_labels and self.bands[0]["nodata"] is not None:
            values = np.ma.masked_equal(values, self.bands[0]["nodata"])
        valid: Any = ~np.ma.getmaskarray(values).any(axis=-1) if np.ma.is_masked(values) else None
        data = np.ma.getdata(values)
        if self.is_labels and data.dtype.kind not in "buif":
            data = np.unique(data, return_inverse=True)[1].reshape(data.shape)
        if data.dtype.kind == "b" or (self.is_labels and _are_long_integers(data)):
            # Labels are only compared, so an integer's bytes can stand for it, as several bands.
            return aligned(data).view(np.uint8 if data.itemsize == 1 else np.uint16), valid
        kind = next((kind for kind in _PIXEL_TYPES if np.can_cast(data.dtype, kind)), _PIXEL_TYPES[-1])
        return aligned(data, kind), valid


def describe(name: str, array: Any, values: Any, is_labels: bool = False, **place: Any) -> Described:
    """`values` are those of `array` with their axes in order. A `transform` or a `crs` wins over the array's own."""
    bands = _bands_of(array, values)
    # Where floats hold the labels, the attribute `within` can name them.
    if is_labels and _are_long_integers(values) and values.size and np.all(computed(_largest(values)) < 2**53):
        values = values.astype(np.float64)
    return Described(name, values, bands, is_labels, **place_of(array, **place))


def _are_long_integers(values: Any) -> bool:
    return bool(values.dtype.kind in "iu" and values.dtype.itemsize == 8)


def _largest(values: Any) -> Any:
    return abs(values.astype(np.float64)).max(keepdims=True)


def as_stored(value: float, values: Any) -> float:
    """The value that an array holds for this one. A float16 is widened only after it was rounded."""
    return float(np.float16(value) if values.dtype == np.float16 else value)


def _bands_of(array: Any, values: Any) -> list[dict[str, Any]]:
    """What a DataArray's attributes say of each band, in the words of CF and of rioxarray."""
    count = values.shape[-1]
    nodata = declared_nodata(array)
    nodata = as_stored(nodata, values) if nodata is not None and np.isfinite(nodata) else None
    bands: list[dict[str, Any]] = [{"nodata": nodata} for _ in range(count)]
    if not is_named(array):
        return bands
    labels = np.ravel(array.coords["band"].values).tolist() if "band" in array.coords else []
    facts: list[tuple[str, str, type]] = [("name", "long_name", str), ("unit", "units", str)]
    # Arithmetic keeps the attributes and drops the encoding, so floats without one may have been scaled already.
    if values.dtype.kind != "f" or array.encoding:
        facts += [("scale", "scale_factor", float), ("scale", "scales", float)]
        facts += [("offset", "add_offset", float), ("offset", "offsets", float)]
    for fact, attribute, kind in facts:
        for band, value in zip(bands, _for_each_band(array.attrs.get(attribute), labels, count), strict=False):
            band[fact] = kind(value)
    if count > 1 and isinstance(array.attrs.get("long_name"), str):
        # One name for several bands is that of the whole array.
        for band in bands:
            del band["name"]
    if len(labels) == count and all(isinstance(label, str) for label in labels):
        for band, label in zip(bands, labels, strict=True):
            band["name"] = label
    if "time" in array.coords and array.coords["time"].size == 1 and array.coords["time"].dtype.kind == "M":
        for band in bands:
            band["date"] = str(np.ravel(array.coords["time"].values)[0].astype("datetime64[s]"))
    return bands


def _for_each_band(attribute: Any, labels: list[Any], count: int) -> list[Any]:
    """An attribute that holds one value for all bands, or one for each band of the file that they were picked from."""
    if attribute is None or np.ndim(attribute) == 0:
        return [] if attribute is None else [attribute] * count
    are_numbers = len(labels) == count and all(type(label) is int and 1 <= label <= len(attribute) for label in labels)
    picked = [attribute[label - 1] for label in labels] if are_numbers else list(attribute)
    return picked if len(picked) == count and None not in picked else []


def to_transform(transform: Any) -> Sequence[float] | None:
    """GDAL's six numbers."""
    if transform is None or hasattr(transform, "to_gdal"):
        return None if transform is None else list(transform.to_gdal())
    numbers = np.ravel(transform).astype(float).tolist()
    # In GDAL's order these would be a pixel that has no width and leans by the whole northing.
    if len(numbers) != 6 or (numbers[1] == numbers[3] == 0 and numbers[5] != 0):
        raise ValueError("transform must be an Affine or GDAL's six numbers; for rasterio's, pass Affine(*numbers[:6])")
    return numbers  # type: ignore[no-any-return]


def to_crs(crs: Any) -> str | None:
    if hasattr(crs, "to_wkt"):
        return crs.to_wkt(version="WKT1_GDAL") or crs.to_wkt() or None  # type: ignore[no-any-return]
    return None if crs is None else crs if isinstance(crs, str) else f"EPSG:{operator.index(crs)}"


def place_of(image: Any, transform: Any = None, crs: Any = None) -> dict[str, Any]:
    """What is given, or else what rioxarray knows of a DataArray."""
    if is_named(image) and {"spatial_ref", "crs"} & set(image.coords) and importlib.util.find_spec("rioxarray"):
        importlib.import_module("rioxarray")
    if transform is None and hasattr(image, "rio") and image.rio.crs is not None:
        steps = [np.diff(image[axis].values) for axis in (image.rio.x_dim, image.rio.y_dim)]
        # Coordinates in float32 are a little uneven.
        if all(np.allclose(each, each[:1], rtol=0.1, atol=0) for each in steps):
            transform = image.rio.transform(recalc=True)
            crs = image.rio.crs if crs is None else crs
        else:
            warnings.warn("the coordinates are not evenly spaced, so polygons and files are in pixels", stacklevel=6)
    return {"transform": to_transform(transform), "crs": to_crs(crs)}
