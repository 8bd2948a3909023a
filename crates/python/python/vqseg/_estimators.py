"""What the scikit-learn estimators share: checking vectors and options, threads, and prepared codebooks."""

import contextlib
import functools
import numbers
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data
from threadpoolctl import ThreadpoolController

from . import _core
from ._inputs import Array, aligned, is_dask
from ._vectors import training, unmasked, whole_number

# Beside the estimators and not in them, so that predicting changes no estimator and no pickle.
_PREPARED: weakref.WeakKeyDictionary[Any, tuple[bytes, Any, _core.Codebook]] = weakref.WeakKeyDictionary()


def checked(estimator: Any, X: Any, *, reset: bool) -> Any:
    """A two-dimensional array of numbers. Values are checked natively, in the pass that reads them anyway."""
    is_plain = not reset and type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and len(X) > 0
    if is_plain and X.shape[1] == estimator.n_features_in_ and "feature_names_in_" not in vars(estimator):
        # scikit-learn's checks would take ten times as long as the search for one vector.
        return X
    if is_dask(X):
        if X.ndim != 2:
            raise ValueError(f"Expected 2D array, got shape {X.shape}")
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    return validate_data(estimator, unmasked(X), reset=reset, accept_sparse="csr", ensure_all_finite=False)


def options(estimator: Any) -> dict[str, Any]:
    state = estimator.random_state
    seed = int(state) if isinstance(state, numbers.Integral) else int(check_random_state(state).randint(2**31))
    size = whole_number("n_clusters", estimator.n_clusters)
    return training(size, estimator.method, estimator.effort, seed, estimator.time_limit)


def result_type(X: Any) -> Any:
    """As in scikit-learn."""
    return np.float32 if X.dtype == np.float32 else np.float64


@functools.cache
def _openmp() -> list[Any]:
    """The OpenMP libraries that scikit-learn has loaded. Finding them takes longer than a small fit."""
    return ThreadpoolController().select(user_api="openmp").lib_controllers  # type: ignore[no-any-return]


@contextlib.contextmanager
def within_thread_limit() -> Iterator[None]:
    """Holds this thread's native calls to OpenMP's limit, which threadpoolctl and joblib set."""
    limit = min((library.num_threads for library in _openmp()), default=None)
    before = _core.limit_threads(limit)
    try:
        yield
    finally:
        _core.limit_threads(before)


def nearest(estimator: Any, codevectors: Array, cosine: bool, data: tuple[Any, None, bool]) -> Array:
    """Labels or codes. The codebook is packed again only when its values have changed."""
    codevectors = np.ascontiguousarray(codevectors)
    form = codevectors.shape, codevectors.dtype, cosine
    held = _PREPARED.get(estimator)
    if held is None or held[1] != form or not held[0].startswith(codevectors.data):
        packed = _core.Codebook(aligned(codevectors, np.float64), cosine)
        held = _PREPARED[estimator] = codevectors.tobytes(), form, packed
    if type(data[0]) is np.ndarray and len(data[0]) <= _core.FEW_VECTORS:
        return held[2].nearest(data)
    with within_thread_limit():
        return held[2].nearest(data)
