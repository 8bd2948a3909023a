"""From an image and its layers, in any form, to the request that a native job takes."""

import contextlib
import importlib.util
import json
import operator
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _ome
from ._inputs import Axes, Picture, declared_nodata, is_dask, is_named, label_raster, picture_raster
from ._options import OF_LAYERS, is_path, to_options


class Request(NamedTuple):
    """Without an image, the job reads the files that its options name."""

    options: str
    image: Any = None
    tree: Any = None
    transform: Sequence[float] | None = None
    crs: str | None = None
    overwrite: bool = False
    measures: Sequence[tuple[str, Any]] = ()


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


def place_of(image: Any, transform: Any, crs: Any) -> dict[str, Any]:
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
            warnings.warn("the coordinates are not evenly spaced, so polygons and files are in pixels", stacklevel=5)
    return {"transform": to_transform(transform), "crs": to_crs(crs)}


def _is_file(layer: Any) -> bool:
    """Whether the job reads it from a file: a path, or geometries that will be written to one."""
    return is_path(layer) or hasattr(layer, "__geo_interface__")


def _exclusions(exclude: Any) -> list[tuple[Any, list[float]]]:
    """Each layer with its values, from a layer, a (layer, values) tuple, or a list of either."""
    items = [] if exclude is None else exclude if isinstance(exclude, list) else [exclude]
    return [(item[0], np.ravel(item[1]).tolist()) if isinstance(item, tuple) else (item, []) for item in items]


class Scene:
    """An image with its layers. Arrays are taken out of the options, and what the job reads from files stays there."""

    def __init__(self, image: Any, options: dict[str, Any]) -> None:
        self.options = options = {name: value for name, value in options.items() if value is not None}
        image = _ome.opened(image, options) if is_path(image) else image
        self.place = place_of(image, options.pop("transform", None), options.pop("crs", None))
        self.axes: Axes | None = None
        self.picture: Picture | None = None
        exclusions = _exclusions(options.pop("exclude", None))
        measures = options.pop("measure", {})
        arrays = {name: options.pop(name) for name in options.keys() & OF_LAYERS if not _is_file(options[name])}
        excluded = [each for each in exclusions if not _is_file(each[0])]
        self.measures = {name: layer for name, layer in measures.items() if not _is_file(layer)}
        options["exclude"] = [each for each in exclusions if _is_file(each[0])]
        options["measure"] = {name: layer for name, layer in measures.items() if _is_file(layer)}

        paths = [image] if is_path(image) else image
        if isinstance(paths, list | tuple) and paths and all(map(is_path, paths)):
            if any(self.place.values()) or arrays or excluded or self.measures:
                raise TypeError("a file has its own transform and crs, and its layers are files or geometries too")
            options["inputs"] = paths
        else:
            self._take_arrays(image, arrays, excluded)

    def _take_arrays(self, image: Any, arrays: dict[str, Any], excluded: list[tuple[Any, list[float]]]) -> None:
        for name in self.options.keys() & {"bands", "colors"}:
            raise TypeError(f"{name} applies only to files")
        if "clip" in arrays:
            raise TypeError("clip takes polygons; pass an array as mask")
        axes = self.axes = Axes(image, bool(self.options.get("volume")), self.options.pop("channel_axis", None))
        mask = axes.layer("the mask", arrays.get("mask"))
        for layer, values in excluded:
            layer = axes.layer("a layer to exclude", layer)
            if any(map(is_dask, (layer, mask))):
                import dask.array as module
            else:
                module = np  # type: ignore[assignment]
            goes = module.isin(module.ma.getdata(layer), values) if values else abs(module.ma.filled(layer, 0)) > 0
            mask = ~goes if mask is None else (abs(module.ma.filled(mask, 0)) > 0) & ~goes
        self.measures = {name: axes.layer(name, layer, True) for name, layer in self.measures.items()}
        self.picture = Picture(
            axes.values,
            mask,
            axes.layer("the initial partition", arrays.get("initial")),
            axes.layer("the boundary raster", arrays.get("boundaries")),
            axes.layer("the edge map", arrays.get("edges"), True),
            axes.layer("seeds", arrays.get("seeds"), True),
            self.options.pop("nodata", declared_nodata(image)),
        )

    @property
    def is_lazy(self) -> bool:
        return self.picture is not None and is_dask(self.picture.values)

    @property
    def reads_files(self) -> bool:
        layers = {name for name in OF_LAYERS - {"exclude", "measure"} if name in self.options}
        if str(self.options.get("edges")).lower() in ("auto", "none"):
            layers.discard("edges")
        return bool(layers or self.options["exclude"] or self.options["measure"])

    def request(self, **more: Any) -> contextlib.AbstractContextManager[Request]:
        picture = self.picture
        image = None if picture is None else _lazy(picture) if self.is_lazy else picture.image().rasters()
        return requested(self.options | more, image, self.place, self.measures)


def _lazy_source(size: Any, chunk_rows: int, read: Any) -> Any:
    """How to compute a window, a sample of it, its size, and the rows of a chunk."""
    return read, read([(0, 1)] * 3), size, chunk_rows


def _lazy(picture: Picture) -> tuple[Any, ...]:
    def source(convert: Any, *fields: int) -> Any:
        def read(bounds: list[tuple[int, int]]) -> Any:
            window = picture.window(bounds)
            return convert(*(window[field] for field in fields))

        is_given = picture[fields[0]] is not None
        return _lazy_source(picture.values.shape[:3], picture.values.chunksize[1], read) if is_given else None

    labels = (source(label_raster, field) for field in (2, 3))
    return source(picture_raster, 0, 1, -1), *labels, source(picture_raster, 4), source(picture_raster, 5)


def _measured(layer: Any) -> Any:
    def read(bounds: list[tuple[int, int]]) -> Any:
        return picture_raster(layer[tuple(slice(*each) for each in bounds)])

    return _lazy_source(layer.shape[:3], layer.chunksize[1], read) if is_dask(layer) else picture_raster(layer)


def _to_geojson(shapes: Any, crs: str | None) -> str:
    """Geometries without a CRS are taken to be in the scene's."""
    own = getattr(shapes, "crs", None)
    if own is not None and crs is not None:
        shapes, own = shapes.to_crs(crs), None
    name = (
        'LOCAL_CS["that of the scene"]' if own is None else f"EPSG:{own.to_epsg()}" if own.to_epsg() else own.to_wkt()
    )
    objects = getattr(shapes, "geometry", shapes).__geo_interface__
    return json.dumps({**objects, "crs": {"type": "name", "properties": {"name": name}}}, default=str)


@contextlib.contextmanager
def requested(
    options: dict[str, Any], image: Any, place: dict[str, Any], measures: dict[str, Any], tree: Any = None
) -> Iterator[Request]:
    """Geometries are in files for as long as this lasts."""
    with contextlib.ExitStack() as stack:

        def to_file(name: str, layer: Any) -> Any:
            if not hasattr(layer, "__geo_interface__"):
                return layer
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), f"{name}.geojson")
            path.write_text(_to_geojson(layer, place.get("crs")))
            return path

        options = {name: to_file(name, value) for name, value in options.items()}
        exclusions = options.get("exclude", [])
        options["exclude"] = [{"path": to_file("exclude", layer), "values": values} for layer, values in exclusions]
        overwrite = bool(options.pop("overwrite", False))
        layers = [(name, _measured(layer)) for name, layer in measures.items()]
        yield Request(to_options(**options), image, tree, overwrite=overwrite, measures=layers, **place)
