"""From an image and its layers, in any form, to the request that a native job takes.

An option takes an array wherever the command takes a file. Each array goes to the library under a name, which the
options then use in place of a file's. What is done with it is decided there.
"""

import contextlib
import functools
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _ome
from ._described import Described, Native, as_stored, describe, place_of
from ._inputs import Axes, computed, is_dask, plain
from ._options import is_path, to_options

IMAGE = "<image>"
# The options that take one layer, each with whether its values are only compared.
_LAYERS = {"clip": False, "mask": False, "edges": False, "seeds": False, "initial": True, "boundaries": True}


class Request(NamedTuple):
    options: str
    arrays: list[Native]
    tree: Any
    run_round: Callable[..., list[bytes]] | None
    overwrite: bool


class Scene:
    """The options of a job, and the arrays that names in them stand for."""

    def __init__(self, image: Any, options: dict[str, Any]) -> None:
        self.options = options = {name: value for name, value in options.items() if value is not None}
        self.arrays: list[Described] = []
        self.axes: Axes | None = None
        image = _ome.opened(image, options) if is_path(image) else image
        place = {name: options.pop(name) for name in options.keys() & {"transform", "crs"}}
        paths = [image] if is_path(image) else image
        if isinstance(paths, list | tuple) and paths and all(map(is_path, paths)):
            if place:
                raise TypeError("a file has its own transform and crs")
            options["inputs"] = paths
        else:
            self.axes = Axes(image, bool(options.get("volume")), options.pop("channel_axis", None))
            self.arrays.append(describe(IMAGE, image, self.axes.values, **place))
            options["inputs"] = [IMAGE]
            if "nodata" in options:
                options["nodata"] = as_stored(options["nodata"], self.axes.values)
        self._name_layers()

    def _name_layers(self) -> None:
        options = self.options
        for option in options.keys() & _LAYERS.keys():
            options[option] = self._named(option, options[option], _LAYERS[option])
        exclude = options.get("exclude", [])
        pairs = [each if isinstance(each, tuple) else (each, []) for each in _as_list(exclude)]
        options["exclude"] = [
            {"path": self._named(f"exclude {number}", layer), "values": np.ravel(values)}
            for number, (layer, values) in enumerate(pairs, 1)
        ]
        measure = options.get("measure", {})
        options["measure"] = {name: self._named(f"measure {name}", layer) for name, layer in measure.items()}

    def _named(self, option: str, layer: Any, is_labels: bool = False) -> Any:
        """Paths and geometries stay as they are, and an array gives its name."""
        if is_path(layer) or hasattr(layer, "__geo_interface__"):
            return layer
        if option == "clip":
            raise TypeError("clip takes polygons; pass an array as mask")
        if self.axes is None:
            values = Axes(layer, bool(self.options.get("volume")), None).values
        else:
            values = self.axes.layer(option, layer)
        if not is_labels and plain(layer).dtype.kind not in "buif":
            raise TypeError(f"{option} holds {plain(layer).dtype}; integers or real numbers are needed")
        self.arrays.append(describe(f"<{option}>", layer, values, is_labels))
        return self.arrays[-1].name

    def load(self) -> None:
        """Computes the lazy arrays that merging reads, for a tree that comes back to them."""
        measured = [name for name in self.options["measure"].values() if isinstance(name, str)]
        self.arrays = [each if each.name in measured else _computed(each) for each in self.arrays]


def _computed(array: Described) -> Described:
    return array._replace(values=computed(array.values))


def _as_list(items: Any) -> list[Any]:
    return items if isinstance(items, list) else [items]


def moved(arrays: list[Described], transform: Any, crs: Any) -> list[Described]:
    """The arrays with the image, and all that lie just as it does, in another place."""
    given = {name: value for name, value in place_of(None, transform, crs).items() if value is not None}
    old = next(((each.transform, each.crs) for each in arrays if each.name == IMAGE), None)
    return [each._replace(**given) if (each.transform, each.crs) == old else each for each in arrays]


def _to_geojson(shapes: Any) -> str:
    """Geometries without a CRS are marked as being in the scene's."""
    crs = getattr(shapes, "crs", None)
    name = 'LOCAL_CS["that of the scene"]' if crs is None else _crs_name(crs)
    objects = getattr(shapes, "geometry", shapes).__geo_interface__
    return json.dumps({**objects, "crs": {"type": "name", "properties": {"name": name}}}, default=str)


def _crs_name(crs: Any) -> Any:
    code = crs.to_epsg(min_confidence=100)
    return f"EPSG:{code}" if code else crs.to_wkt(version="WKT1_GDAL") or crs.to_wkt()


@contextlib.contextmanager
def requested(options: dict[str, Any], arrays: list[Described], tree: Any = None) -> Iterator[Request]:
    """Geometries are in files for as long as this lasts."""
    with contextlib.ExitStack() as stack:

        def to_file(name: str, layer: Any) -> Any:
            if not hasattr(layer, "__geo_interface__"):
                return layer
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), f"{name}.geojson")
            path.write_text(_to_geojson(layer))
            return path

        options = {name: to_file(name, value) for name, value in options.items()}
        options["exclude"] = [each | {"path": to_file("exclude", each["path"])} for each in options["exclude"]]
        overwrite = bool(options.pop("overwrite", False))
        run_round = None
        if any(each.name == IMAGE and is_dask(each.values) for each in arrays):
            from . import _dask_regions

            run_round = functools.partial(_dask_regions.run_round, arrays)
        yield Request(to_options(**options), [each.native() for each in arrays], tree, run_round, overwrite)
