"""From the vectors and options that users pass to those that the native functions take."""

import numbers
from typing import Any

import numpy as np

from ._inputs import Array, aligned, declared_nodata

_FLOATS = np.dtype(np.float32), np.dtype(np.float64)


def unmasked(X: Any) -> Any:
    if type(X) is np.ndarray:
        return X
    fill = declared_nodata(X)
    if np.ma.is_masked(X) or (fill is not None and np.equal(X, fill).any()):
        raise ValueError("X has masked values; drop or fill those rows first")
    return X


def codebook_type(X: Any) -> Any:
    return np.float32 if np.can_cast(X.dtype, np.float32) else np.float64


def _sparse_rows(X: Any) -> tuple[int, Array, Array, Array, bool]:
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    if X.shape[1] >= 2**32:
        raise ValueError("sparse vectors must have fewer than 2**32 dimensions")
    arrays = aligned(X.indptr, np.uintp), aligned(X.indices, np.uint32), aligned(X.data, np.float64)
    return X.shape[1], *arrays, codebook_type(X) == np.float32


def to_data(X: Any, weights: Any, cosine: bool) -> tuple[Any, Any, bool]:
    count = X.shape[0]
    if hasattr(X, "tocsr"):
        X = _sparse_rows(X)
    elif not (type(X) is np.ndarray and X.dtype in _FLOATS and X.flags.aligned):
        is_native = X.dtype.kind in "iu" or X.dtype in _FLOATS
        X = np.require(unmasked(X), X.dtype.newbyteorder("=") if is_native else codebook_type(X), ["A", "E"])
    if weights is not None:
        weights = np.asarray(weights, np.float64)
        weights = np.full(count, weights) if weights.ndim == 0 else aligned(weights)
        if weights.ndim != 1:
            raise ValueError("sample_weight must have one axis")
    return X, weights, bool(cosine)


def whole_number(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")
    return int(value)


def training(size: int, method: str, effort: str, seed: int, time_limit: float | None) -> dict[str, Any]:
    chosen = {"size": size, "method": method, "effort": effort, "seed": seed % 2**64, "time_limit": time_limit}
    return chosen | {"start": None, "max_steps": None, "tolerance": 0.0, "labels": True}
