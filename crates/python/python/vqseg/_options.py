"""From the options that users pass to those of a native job."""

import json
import operator
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

Counts = int | Sequence[int] | str | None
Costs = float | Sequence[float] | None
Weights = Sequence[float] | str | None

_OF_RECIPE = {"criterion", "shape", "compactness", "band_weights", "lab", "volume", "connectivity", "tolerance"}
_OF_RECIPE |= {"min_size", "spacing", "bands", "log", "texture", "position", "affinities", "blur"}
OF_LAYERS = {"mask", "initial", "boundaries", "edges", "seeds", "clip", "exclude", "measure"}
_OF_JOB = {"inputs", "cuts", "mean_sizes", "auto", "preset", "refine", "tiled", "tile_size", "classes", "seed"}
_OF_JOB |= {"colors", "nodata", "index", "smooth"} | OF_LAYERS
OF_OUTPUT = {"output", "means", "class_map", "save_tree", "lonlat", "style", "rgb"}


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def to_cuts(n_regions: Counts, max_cost: Costs, mean_size: Costs, has_seeds: bool) -> tuple[dict[str, Any], bool]:
    """The options that say where to cut, and whether a list of levels is asked for."""
    given = [each for each in (n_regions, max_cost, mean_size) if each is not None]
    if not given and has_seeds:
        return {}, False
    if len(given) != 1:
        raise ValueError("give either n_regions or max_cost or mean_size")
    if isinstance(n_regions, str):
        if n_regions.lower() != "auto":
            raise ValueError(f"n_regions must be a count, a list of counts or 'auto', not {n_regions!r}")
        return {"auto": True}, False
    values = np.ravel(np.asarray(given[0]))
    if values.size == 0 or np.isnan(values.astype(float)).any() or (n_regions is not None and values.min() < 1):
        raise ValueError("n_regions must be at least 1, and max_cost a number")
    is_list = np.ndim(given[0]) > 0
    if n_regions is not None:
        return {"cuts": [{"count": operator.index(count)} for count in values]}, is_list
    # JSON has no infinity.
    numbers = np.nan_to_num(values.astype(float)).tolist()
    return {"mean_sizes": numbers} if max_cost is None else {"cuts": [{"max_cost": cost} for cost in numbers]}, is_list


def _weights(weights: Weights) -> Any:
    if isinstance(weights, str) and weights.lower() in ("standardize", "standardise"):
        return "standardize"
    if np.ndim(weights) != 1 or not np.isfinite(weights).all():  # type: ignore[arg-type]
        raise ValueError(f"band_weights must be 'standardize', or a finite number for each band, not {weights!r}")
    return {"given": weights}


def to_options(**given: Any) -> str:
    """The job's options, as JSON."""
    for name in given.keys() - _OF_RECIPE - _OF_JOB - OF_OUTPUT:
        raise TypeError(f"unexpected argument {name!r}")
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() & {"min_size", "tile_size", "classes", "seed", "connectivity"}:
        if operator.index(given[name]) < 0:
            raise ValueError(f"{name} must be at least 0")
    for name in given.keys() & {
        "spacing",
        "shape",
        "compactness",
        "tolerance",
        "texture",
        "position",
        "blur",
        "smooth",
    }:
        if not np.isfinite(given[name]).all():
            raise ValueError(f"{name} must be finite")
    for name in given.keys() & {"refine", "tiled", "lab", "volume", "colors", "lonlat", "log", "affinities"}:
        given[name] = bool(given[name])
    if np.shape(given.get("spacing", range(3))) != (3,):
        raise ValueError("spacing is for volumes, and needs three numbers: depth, height and width")
    if "band_weights" in given:
        given["band_weights"] = _weights(given["band_weights"])
    if not np.isfinite(given.get("nodata", 0)):
        # These are missing anyway, and no stored value equals the largest float.
        given["nodata"] = np.finfo(float).max
    outputs = given.pop("output", [])
    recipe = {name: given.pop(name) for name in given.keys() & _OF_RECIPE}
    if isinstance(given.get("edges"), str) and given["edges"].lower() in ("auto", "none"):
        recipe["edges"] = given.pop("edges").lower()
    options = {**given, "recipe": recipe}
    options["measures"] = list(options.pop("measure", {}).items())
    options["indices"] = list(options.pop("index", {}).items())
    options["outputs"] = [outputs] if is_path(outputs) else outputs
    return json.dumps(options, default=lambda value: os.fspath(value) if is_path(value) else np.asarray(value).tolist())
