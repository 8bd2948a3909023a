"""What a fitted k-means estimator does with its centres."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._estimators import checked, nearest, result_type, within_thread_limit
from ._inputs import Array, aligned, is_dask
from ._vectors import to_data


def _assign(X: Any, codebook: Array, cosine: bool) -> Array:
    if X.shape[0] == 0:
        return np.empty(0, np.int32)
    return _core.nearest(to_data(X, None, cosine), aligned(codebook, np.float64)).view(np.int32)


def _distances(X: Any, codebook: Array, cosine: bool) -> Array:
    if X.shape[0] == 0:
        return np.empty((0, len(codebook)), result_type(X))
    return _core.distances(to_data(X, None, cosine), aligned(codebook, np.float64), result_type(X) == np.float32)


class Centres(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    n_clusters: int
    n_features_in_: int
    cosine: bool
    cluster_centers_: Array

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags

    def _check_count(self, count: int) -> None:
        if count < self.n_clusters:
            raise ValueError(f"n_samples={count} should be >= n_clusters={self.n_clusters}.")

    def _filled_up(self, codebook: Array, kind: Any) -> Array:
        if len(codebook) < self.n_clusters:
            found = f"Number of distinct clusters ({len(codebook)}) found smaller than n_clusters ({self.n_clusters})"
            warnings.warn(f"{found}. Possibly due to duplicate points in X.", ConvergenceWarning, stacklevel=3)
            codebook = np.resize(codebook, (self.n_clusters, codebook.shape[1]))
        return codebook.astype(kind, copy=False)

    def _checked(self, X: Any) -> Any:
        if "_n_features_out" not in vars(self):
            check_is_fitted(self)
        X = checked(self, X, reset=False)
        return X.rechunk({1: -1}) if is_dask(X) else X

    def predict(self, X: Any) -> Any:
        """Each vector's nearest codevector, exactly."""
        X, codebook = self._checked(X), self.cluster_centers_
        if is_dask(X):
            return X.map_blocks(_assign, codebook=codebook, cosine=self.cosine, drop_axis=1, meta=np.empty(0, np.int32))
        if sparse.issparse(X):
            with within_thread_limit():
                return _assign(X, codebook, self.cosine)
        return nearest(self, codebook, bool(self.cosine), to_data(X, None, False))

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Trains the codebook, and returns each vector's label."""
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if hasattr(self, "labels_") else self.predict(X)

    @within_thread_limit()
    def transform(self, X: Any) -> Any:
        """The distance from each vector to each codevector."""
        X, codebook = self._checked(X), self.cluster_centers_
        if is_dask(X):
            chunks, meta = (X.chunks[0], (len(codebook),)), np.empty((0, 0), result_type(X))
            return X.map_blocks(_distances, codebook=codebook, cosine=self.cosine, chunks=chunks, meta=meta)
        return _distances(X, codebook, self.cosine)

    @within_thread_limit()
    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the total squared error."""
        X, codebook = self._checked(X), aligned(self.cluster_centers_, np.float64)
        if is_dask(X):
            from . import _dask_codebooks

            return -_dask_codebooks.total_sums(X, sample_weight, self.cosine, codebook)[2]
        return -_core.cell_sums(to_data(X, sample_weight, self.cosine), codebook)[2]
