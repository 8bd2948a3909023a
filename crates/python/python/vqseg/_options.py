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

OF_OUTPUT = {"output", "means", "class_map", "save_tree", "lonlat", "style", "rgb"}


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def to_cuts(n_regions: Counts, max_cost: Costs, mean_size: Costs, has_own_level: bool) -> tuple[dict[str, Any], bool]:
    """The options that say where to cut, and whether a list of levels is asked for."""
    given = [each for each in (n_regions, max_cost, mean_size) if each is not None]
    if not given and has_own_level:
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


def _plain(value: Any) -> Any:
    return os.fspath(value) if is_path(value) else np.asarray(value).tolist()


def to_options(**given: Any) -> str:
    """The job's options as JSON. The library knows their names and types, so only Python's own forms are changed."""
    given = {name: value for name, value in given.items() if value is not None}
    if "band_weights" in given:
        given["band_weights"] = _weights(given["band_weights"])
    if not np.isfinite(given.get("nodata", 0)):
        # These are missing anyway, and no stored value equals the largest float.
        given["nodata"] = np.finfo(float).max
    outputs = given.pop("output", [])
    given["outputs"] = [outputs] if is_path(outputs) else outputs
    if isinstance(given.get("where"), str):
        given["where"] = [given["where"]]
    given["measures"] = list(given.pop("measure", {}).items())
    given["indices"] = list(given.pop("index", {}).items())
    for name, value in given.items():
        try:
            json.dumps(value, default=_plain, allow_nan=False)
        except ValueError:
            raise ValueError(f"{name} must be finite") from None
    return json.dumps(given, default=_plain)
