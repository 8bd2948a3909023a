"""OME-Zarr, read lazily."""

import json
from pathlib import Path
from typing import Any

from ._inputs import extra


def _multiscale(path: Any) -> Any:
    """The description in version 0.4 or 0.5, or None if it is no OME-Zarr."""
    for name in (".zattrs", "zarr.json"):
        if (file := Path(path, name)).is_file():
            attributes = json.loads(file.read_bytes())
            attributes = attributes.get("attributes", attributes)
            return next(iter(attributes.get("ome", attributes).get("multiscales", [])), None)
    return None


def opened(path: Any, options: dict[str, Any]) -> Any:
    """An OME-Zarr's finest level as a lazy DataArray, or else the path. It fills in `volume` and `spacing`."""
    multiscale = _multiscale(path)
    if not isinstance(multiscale, dict) or "axes" not in multiscale:
        return path
    with extra("zarr"):
        import dask.array
        import xarray
        import zarr  # noqa: F401

    names = [axis if isinstance(axis, str) else axis["name"] for axis in multiscale["axes"]]
    finest = multiscale["datasets"][0]
    image = xarray.DataArray(dask.array.from_zarr(str(path), component=finest["path"]), dims=names)
    if image.sizes.get("t", 1) > 1:
        raise ValueError(f"{path} holds {image.sizes['t']} moments; open it with Dask, and pass one")
    image = image.squeeze([name for name in ("t", "z") if image.sizes.get(name) == 1])
    if "z" in image.dims:
        sizes = dict.fromkeys(names, 1.0)
        for step in finest.get("coordinateTransformations", []) + multiscale.get("coordinateTransformations", []):
            for name, factor in zip(names, step.get("scale", []), strict=False):
                sizes[name] *= factor
        units = {axis.get("unit") for axis in multiscale["axes"] if isinstance(axis, dict) and axis["name"] in "zyx"}
        if len(units) > 1 and options.get("spacing") is None:
            raise ValueError(f"the axes of {path} have different units; pass spacing")
        options["volume"] = True
        if options.get("spacing") is None:
            options["spacing"] = [sizes[name] for name in "zyx"]
    return image
