"""What the scikit-learn estimators share: checking vectors and options."""

import numbers
from typing import Any

from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from ._inputs import is_dask
from ._vectors import training, unmasked, whole_number


def checked(estimator: Any, X: Any, *, reset: bool) -> Any:
    """A two-dimensional array of numbers. Values are checked natively, in the pass that reads them anyway."""
    if is_dask(X):
        if X.ndim != 2:
            raise ValueError(f"Expected 2D array, got shape {X.shape}")
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    return validate_data(estimator, unmasked(X), reset=reset, ensure_all_finite=False)


def options(estimator: Any) -> dict[str, Any]:
    state = 0 if estimator.random_state is None else estimator.random_state
    seed = int(state) if isinstance(state, numbers.Integral) else int(check_random_state(state).randint(2**31))
    size = whole_number("n_clusters", estimator.n_clusters)
    return training(size, estimator.method, estimator.effort, seed, estimator.time_limit)
