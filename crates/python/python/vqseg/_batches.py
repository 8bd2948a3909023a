"""A replacement for `sklearn.cluster.MiniBatchKMeans`."""

from typing import Any

import numpy as np

from . import _core
from ._centres import Centres
from ._estimators import checked, options, result_type, within_thread_limit
from ._inputs import Array, computed
from ._vectors import to_data


class MiniBatchKMeans(Centres):
    """K-means on more vectors than memory holds, which arrive in blocks of any size and in any order.

    `partial_fit` only adds a block to a weighted sample of bounded size. The centres are trained on that sample when
    they are next asked for, starting from the last ones, so that clusters keep their numbers.

    Args:
        n_clusters, effort, random_state, cosine, time_limit: As in `KMeans`.
        init: An array gives the first start. Anything else means splitting.
        compute_labels: Keep the last block, for `labels_` and `inertia_`.
        batch_size, max_iter, n_init, tol, max_no_improvement, init_size, reassignment_ratio, verbose: Accepted and
            ignored, since they steer scikit-learn's noisy steps, and there are none here.

    Attributes:
        cluster_centers_: (n_clusters, features).
        labels_, inertia_: Those of the last block.
        n_steps_: The number of blocks.
    """

    method = "auto"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        effort: str = "normal",
        random_state: Any = None,
        cosine: bool = False,
        time_limit: float | None = None,
        init: Any = "k-means++",
        compute_labels: bool = True,
        batch_size: int = 1024,
        max_iter: int = 100,
        n_init: int | str = "auto",
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        reassignment_ratio: float = 0.01,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.effort = effort
        self.random_state = random_state
        self.cosine = cosine
        self.time_limit = time_limit
        self.init = init
        self.compute_labels = compute_labels
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.n_init = n_init
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.reassignment_ratio = reassignment_ratio
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "MiniBatchKMeans":
        """Starts anew, with `X` as the first block."""
        self.__dict__.pop("_summary", None)
        self.partial_fit(X, sample_weight=sample_weight)
        self._train()
        self.n_iter_ = 1
        return self

    @within_thread_limit()
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "MiniBatchKMeans":
        """Adds a block."""
        is_first = "_summary" not in vars(self)
        X = computed(checked(self, X, reset=is_first))
        if is_first:
            self._settings, self._kind = options(self), result_type(X)
            self._summary = _core.Summary(_core.capacity(self._settings, X.shape[1]), self._settings["seed"])
            self._centres = None if isinstance(self.init, str) or callable(self.init) else np.array(self.init)
            self._n_features_out, self.n_steps_, self._count = self.n_clusters, 0, 0
        self._summary.add(to_data(X, sample_weight, self.cosine))
        # A copy, since callers often fill one buffer again and again.
        weights = None if sample_weight is None else np.array(sample_weight)
        self._last = (X.copy(), weights) if self.compute_labels else None
        self._count += X.shape[0]
        self.n_steps_ += 1
        self._is_stale = True
        return self

    @within_thread_limit()
    def _train(self) -> None:
        self._check_count(self._count)
        if self._summary.is_empty():
            raise ValueError("all weights are zero")
        start = None if self._centres is None else np.array(self._centres, np.float64, ndmin=2)
        self._centres = self._filled_up(self._summary.train(self._settings | {"start": start}), self._kind)
        self._is_stale = False

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {"_summary": self._summary.arrays()} if "_summary" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_summary" in state:
            vectors, weights = state["_summary"]
            seed = self._settings["seed"] ^ self.n_steps_
            self._summary = _core.Summary(_core.capacity(self._settings, self.n_features_in_), seed)
            self._summary.add(to_data(vectors.astype(self._kind), weights, self.cosine))

    @property
    def cluster_centers_(self) -> Array:
        if self._is_stale:
            self._train()
        return np.asarray(self._centres)

    @cluster_centers_.setter
    def cluster_centers_(self, centres: Array) -> None:
        self._centres, self._is_stale = centres, False

    def _last_block(self) -> tuple[Any, Any]:
        if self._last is None:
            raise AttributeError("labels_ and inertia_ need compute_labels=True")
        return self._last

    @property
    def labels_(self) -> Array:
        data = to_data(self._last_block()[0], None, self.cosine)
        return _core.nearest(data, self.cluster_centers_.astype(np.float64)).view(np.int32)

    @property
    def inertia_(self) -> float:
        return _core.cell_sums(to_data(*self._last_block(), self.cosine), self.cluster_centers_.astype(np.float64))[2]
