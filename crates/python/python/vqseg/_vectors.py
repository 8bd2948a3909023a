"""What the estimators share: checking vectors and options."""

import numbers
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from ._inputs import Array, aligned, is_dask


def checked(estimator: Any, X: Any, *, reset: bool) -> Any:
    """A two-dimensional array of numbers. Values are checked natively, in the pass that reads them anyway."""
    if is_dask(X):
        if X.ndim != 2:
            raise ValueError(f"Expected 2D array, got shape {X.shape}")
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    if np.ma.is_masked(X):
        raise ValueError("X has masked values; drop or fill those rows first")
    return validate_data(estimator, X, reset=reset, ensure_all_finite=False)


def codebook_type(X: Any) -> Any:
    return np.float32 if np.can_cast(X.dtype, np.float32) else np.float64


def to_data(X: Array, weights: Any, cosine: bool) -> tuple[Array, Array | None, bool]:
    is_native = X.dtype.kind in "iu" or X.dtype in (np.float32, np.float64)
    X = np.require(X, X.dtype.newbyteorder("=") if is_native else codebook_type(X), ["A", "E"])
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


def options(estimator: Any) -> dict[str, Any]:
    state = 0 if estimator.random_state is None else estimator.random_state
    seed = int(state) % 2**64 if isinstance(state, numbers.Integral) else int(check_random_state(state).randint(2**31))
    return {
        "size": whole_number("n_clusters", estimator.n_clusters),
        "method": estimator.method,
        "effort": estimator.effort,
        "seed": seed,
        "time_limit": estimator.time_limit,
        "start": None,
        "max_steps": None,
        "tolerance": 0.0,
    }
