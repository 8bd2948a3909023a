"""From the vectors and options that users pass to those that the native functions take."""

import numbers
from typing import Any

import numpy as np

from ._inputs import Array, aligned, declared_nodata


def unmasked(X: Any) -> Any:
    fill = declared_nodata(X)
    if np.ma.is_masked(X) or (fill is not None and np.equal(X, fill).any()):
        raise ValueError("X has masked values; drop or fill those rows first")
    return X


def codebook_type(X: Any) -> Any:
    return np.float32 if np.can_cast(X.dtype, np.float32) else np.float64


def to_data(X: Array, weights: Any, cosine: bool) -> tuple[Array, Array | None, bool]:
    is_native = X.dtype.kind in "iu" or X.dtype in (np.float32, np.float64)
    X = np.require(unmasked(X), X.dtype.newbyteorder("=") if is_native else codebook_type(X), ["A", "E"])
    if weights is not None:
        weights = np.asarray(weights, np.float64)
        weights = np.full(len(X), weights) if weights.ndim == 0 else aligned(weights)
        if weights.ndim != 1:
            raise ValueError("sample_weight must have one axis")
    return X, weights, bool(cosine)


def whole_number(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")
    return int(value)


def training(size: int, method: str, effort: str, seed: int, time_limit: float | None) -> dict[str, Any]:
    chosen = {"size": size, "method": method, "effort": effort, "seed": seed % 2**64, "time_limit": time_limit}
    return chosen | {"start": None, "max_steps": None, "tolerance": 0.0}
