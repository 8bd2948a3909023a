"""Labels as a DataArray on their input's grid."""

import importlib.util
from typing import Any, NamedTuple

import numpy as np

from ._inputs import Axes, is_dask, is_named

NativeGrid = tuple[list[int], list[int], list[float] | None, str | None]
"""A result's shape, the row and column of the scene at which it begins, its transform and its CRS."""


class Grid(NamedTuple):
    """The shape of labels, and their names and coordinates if they are to be a DataArray."""

    shape: tuple[int, ...]
    dims: tuple[Any, ...] | None = None
    coords: Any = None

    def wrap(self, labels: Any, name: str = "labels") -> Any:
        """Any axis beyond the grid's is that of the levels."""
        if self.dims is None:
            return labels
        import xarray

        dims = (*self.dims, "level")[: labels.ndim]
        return xarray.DataArray(labels, self.coords, dims, name, {"_FillValue": 0})

    def labels(self, levels: list[Any], classes: Any, is_list: bool) -> Any:
        """A DataArray also gets each pixel's class, as a coordinate."""
        shaped = [level.reshape(self.shape) for level in levels]
        labels = self.wrap(np.stack(shaped, axis=-1) if is_list else shaped[0])
        if classes is None or self.dims is None:
            return labels
        first = shaped[0]
        of_pixels = first.map_blocks(classes.take, dtype=classes.dtype) if is_dask(first) else classes[first]
        return labels.assign_coords({"class": (self.dims, of_pixels)})


def _reference(transform: list[float], crs: str) -> tuple[Any, ...]:
    """The coordinate in which rioxarray and GDAL look for a CRS."""
    return (), 0, {"crs_wkt": crs, "spatial_ref": crs, "GeoTransform": " ".join(map(str, transform))}


def grid_of(axes: Axes | None, native: NativeGrid) -> Grid:
    """For the arrays that these axes are of, or else for a file."""
    shape, corner, transform, crs = native
    coords: dict[Any, Any] = {}
    if axes is None and importlib.util.find_spec("xarray"):
        dims = ("z", "y", "x")[-len(shape) :]
        if transform is not None and transform[2] == transform[4] == 0:
            coords["y"] = transform[3] + transform[5] * (np.arange(shape[-2]) + 0.5)
            coords["x"] = transform[0] + transform[1] * (np.arange(shape[-1]) + 0.5)
    elif axes is not None and axes.names is not None and is_named(axes.image):
        dims = tuple(axes.names)
        spans = [slice(first, first + size) for first, size in zip(corner, shape[-2:], strict=True)]
        own = axes.image.isel(dict(zip(dims[-2:], spans, strict=True))).coords
        coords = {name: each.variable for name, each in own.items() if set(each.dims) <= set(dims)}
    else:
        return Grid(tuple(shape))
    if transform is not None and crs is not None and (axes is None or any(corner) or "spatial_ref" not in coords):
        coords["spatial_ref"] = _reference(transform, crs)
    return Grid(tuple(shape), dims, coords)
