"""A replacement for `sklearn.cluster.KMeans`."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._estimators import checked, options
from ._inputs import Array, aligned, is_dask
from ._vectors import codebook_type, to_data, whole_number


def _assign(X: Array, codebook: Array, cosine: bool) -> Array:
    return (
        _core.nearest(to_data(X, None, cosine), aligned(codebook)).view(np.int32) if len(X) else np.empty(0, np.int32)
    )


def _distances(X: Array, codebook: Array, cosine: bool) -> Array:
    return _core.distances(to_data(X, None, cosine), aligned(codebook), codebook_type(X) == np.float32)


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-means that escapes local minima. It takes dense arrays, DataFrames and Dask arrays.

    Args:
        n_clusters: The number of codevectors.
        method: "auto", or the 1996 paper's "gla" or "realloc".
        effort: "fast", "normal" or "best": how much work "auto" spends.
        random_state: The seed. `None` means 0, so results repeat unless you ask otherwise.
        cosine: Compare by angle, with codevectors of unit length.
        time_limit: End the search after this many seconds.
        init: An array or callable gives the start. "k-means++" and "random" both mean the method's own start.
        n_init: "gla" and "realloc" keep the best of this many runs. "auto" runs once: reallocation does that job.
        max_iter: For "gla" and "realloc", the most steps in a run of GLA. For a Dask array, the most passes.
        tol: Those steps end when one lowers the error by no more than this share of it.
        verbose, copy_x, algorithm: Accepted and ignored. Nothing is printed, and `X` is never changed.

    Attributes:
        cluster_centers_: (n_clusters, features). Repeats fill it up if there are too few distinct vectors.
        labels_: Each vector's nearest codevector.
        inertia_: The total squared error.
        n_iter_: The number of rounds.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        method: str = "auto",
        effort: str = "normal",
        random_state: Any = None,
        cosine: bool = False,
        time_limit: float | None = None,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int | None = None,
        tol: float = 0.0,
        verbose: int = 0,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.effort = effort
        self.random_state = random_state
        self.cosine = cosine
        self.time_limit = time_limit
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.copy_x = copy_x
        self.algorithm = algorithm

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _start(self, X: Any) -> Array | None:
        if isinstance(self.init, str):
            if self.init not in ("k-means++", "random"):
                raise ValueError(f"init must be 'k-means++', 'random', an array or a callable, not {self.init!r}")
            return None
        start = self.init
        if callable(start):
            start = start(X, self.n_clusters, random_state=check_random_state(self.random_state or 0))
        return np.array(start, np.float64, ndmin=2)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "KMeans":
        """Trains the codebook."""
        X = checked(self, X, reset=True)
        steps = None if self.max_iter is None else whole_number("max_iter", self.max_iter)
        settings: dict[str, Any] = options(self) | {"start": self._start(X), "max_steps": steps, "tolerance": self.tol}
        runs = 1 if self.n_init == "auto" else whole_number("n_init", self.n_init)
        if is_dask(X):
            from . import _dask_codebooks

            trained = _dask_codebooks.train(X, sample_weight, self.cosine, settings, codebook_type(X))
            codebook, self.inertia_, self.n_iter_ = trained
        else:
            data = to_data(X, sample_weight, self.cosine)
            runs = 1 if self.method == "auto" or settings["start"] is not None else runs
            results = (_core.train(data, settings | {"seed": settings["seed"] ^ run << 32}) for run in range(runs))
            codebook, labels, _, self.inertia_, self.n_iter_ = min(results, key=lambda result: result[3])
        if len(codebook) < self.n_clusters:
            message = f"there are only {len(codebook)} distinct vectors, so cluster_centers_ holds repeats"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.cluster_centers_ = np.resize(codebook, (self.n_clusters, X.shape[1])).astype(codebook_type(X), copy=False)
        self._n_features_out = self.n_clusters
        self.labels_ = self.predict(X) if is_dask(X) else labels.view(np.int32)
        return self

    def _checked(self, X: Any) -> tuple[Any, Array]:
        check_is_fitted(self)
        X = checked(self, X, reset=False)
        return X.rechunk({1: -1}) if is_dask(X) else X, aligned(self.cluster_centers_, np.float64)

    def predict(self, X: Any) -> Any:
        """Each vector's nearest codevector, exactly."""
        X, codebook = self._checked(X)
        if is_dask(X):
            return X.map_blocks(_assign, codebook=codebook, cosine=self.cosine, drop_axis=1, meta=np.empty(0, np.int32))
        return _assign(X, codebook, self.cosine)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Trains the codebook, and returns `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def transform(self, X: Any) -> Any:
        """The distance from each vector to each codevector."""
        X, codebook = self._checked(X)
        if is_dask(X):
            chunks, meta = (X.chunks[0], (len(codebook),)), np.empty((0, 0), codebook_type(X))
            return X.map_blocks(_distances, codebook=codebook, cosine=self.cosine, chunks=chunks, meta=meta)
        return _distances(X, codebook, self.cosine)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the total squared error."""
        X, codebook = self._checked(X)
        if is_dask(X):
            from . import _dask_codebooks

            return -_dask_codebooks.total_sums(X, sample_weight, self.cosine, codebook)[2]
        return -_core.cell_sums(to_data(X, sample_weight, self.cosine), codebook)[2]
