"""Product quantisers."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._estimators import checked, nearest, options, within_thread_limit
from ._inputs import Array, computed
from ._vectors import codebook_type, to_data, whole_number


class ProductQuantizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """One codebook for each of `n_subspaces` equal runs of dimensions. The other arguments are as in `KMeans`.

    Attributes:
        codebooks_: (n_subspaces, n_clusters, features / n_subspaces).
        mse_: The mean squared error of one value.
    """

    def __init__(
        self,
        n_subspaces: int = 8,
        n_clusters: int = 256,
        *,
        method: str = "auto",
        effort: str = "normal",
        random_state: Any = None,
        time_limit: float | None = None,
    ) -> None:
        self.n_subspaces = n_subspaces
        self.n_clusters = n_clusters
        self.method = method
        self.effort = effort
        self.random_state = random_state
        self.time_limit = time_limit

    @property
    def _n_features_out(self) -> int:
        return len(self.codebooks_)

    @within_thread_limit()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "ProductQuantizer":
        """Trains the codebooks."""
        X = computed(checked(self, X, reset=True))
        subspaces = whole_number("n_subspaces", self.n_subspaces)
        codebooks, self.mse_ = _core.train_product(to_data(X, sample_weight, False), options(self), subspaces)
        self.codebooks_ = codebooks.astype(codebook_type(X), copy=False)
        return self

    def transform(self, X: Any) -> Array:
        """The codes, as (vectors, n_subspaces). They are uint8 for up to 256 codevectors."""
        if "codebooks_" not in vars(self):
            check_is_fitted(self)
        X = computed(checked(self, X, reset=False))
        codes = nearest(self, self.codebooks_, False, to_data(X, None, False))
        return codes.astype(np.uint8) if self.codebooks_.shape[1] <= 256 else codes.view(np.uint32)

    def inverse_transform(self, codes: Any) -> Array:
        """The vectors that the codes stand for."""
        check_is_fitted(self)
        (subspaces, size, width), codes = self.codebooks_.shape, np.asarray(codes)
        if codes.shape[1:] != (subspaces,) or codes.dtype.kind not in "iu" or ((codes < 0) | (codes >= size)).any():
            raise ValueError(f"codes must have the shape (vectors, {subspaces}), and be integers from 0 to {size - 1}")
        return self.codebooks_[np.arange(subspaces), codes].reshape(len(codes), subspaces * width)
