"""Trees that were pickled in format 1."""

from typing import Any

import numpy as np

from ._grids import Grid
from ._inputs import Array, Image
from ._request import Scene

# The options that said how the image and its layers are read and measured. The tree file holds the others.
_OF_INPUTS = {
    "clip",
    "mask",
    "boundaries",
    "edges",
    "seeds",
    "exclude",
    "measure",
    "index",
    "bands",
    "colors",
    "nodata",
}


def from_format_1(
    volume: bool, image: Image | None, others: dict[str, Any] | None = None
) -> tuple[Scene | None, Grid | None]:
    """The scene and the grid. The earliest pickles end after the image, and a tree of files has none."""
    others = others or {}
    stored = others.get("_options", {})
    if image is None and "inputs" not in stored:
        return None, others.get("_grid")
    options: dict[str, Any] = {name: stored[name] for name in stored.keys() & _OF_INPUTS} | {"volume": volume}
    # Of the presets, only this one refined.
    if str(stored.get("preset")).lower() == "radar" and stored.get("criterion") != "edges":
        options["refine"] = True
    if image is None:
        return Scene(stored["inputs"], options), others.get("_grid")

    def unstacked(values: Any, valid: Array | None = None) -> Any:
        if valid is not None:
            values = np.ma.masked_array(values, np.broadcast_to(~valid[..., None], values.shape))
        return values if volume else values[0]

    grid = image.values.shape[:3]
    on_grid = {"mask": image.valid, "boundaries": image.boundaries}
    options |= {name: unstacked(layer.reshape(grid)) for name, layer in on_grid.items() if layer is not None}
    with_bands = {"edges": image.edges, "seeds": image.seeds}
    options |= {name: unstacked(*layer) for name, layer in with_bands.items() if layer is not None}
    measured = {name: unstacked(layer) for name, layer in others.get("_measures", {}).items()}
    options["measure"] = measured | options.get("measure", {})
    scene = Scene(unstacked(image.values), options | others.get("_place", {}) | {"channel_axis": -1})
    return scene, others.get("_grid")
