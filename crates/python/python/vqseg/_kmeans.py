"""A replacement for `sklearn.cluster.KMeans`."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import check_random_state

from . import _core
from ._centres import Centres
from ._estimators import checked, options, result_type, within_thread_limit
from ._inputs import Array, computed, is_dask
from ._vectors import codebook_type, to_data, whole_number

# As in scikit-learn, so many runs make up for a start that is left to chance.
_RANDOM_RUNS = 10


class KMeans(Centres):
    """K-means that escapes local minima. It takes arrays, sparse matrices, DataFrames and Dask arrays.

    Args:
        n_clusters: The number of codevectors.
        method: "auto", or the 1996 paper's "gla" or "realloc".
        effort: "draft", "fast", "normal" or "best": how much work "auto" spends.
        random_state: The seed. With `None`, each fit draws one from NumPy's global generator.
        cosine: Compare by angle, with codevectors of unit length.
        time_limit: End the search after this many seconds.
        compute_labels: Without it there is no `labels_`, and at "draft" effort `inertia_` is an estimate.
        init: "auto" is the method's own start: splitting, or for the paper's methods random vectors. "random", an
            array and a callable are as in scikit-learn. So is "k-means++", except that "auto" splits in its place.
        n_init: Keep the best of this many runs. "auto" means ten for a "random" or callable `init`, and otherwise one.
        max_iter: The most steps in a run of GLA, or passes over a Dask array. Below 10, "auto" takes only those steps.
        tol: Those steps end when one lowers the error by no more than this share of it.
        verbose: Print the error after each round, when a run ends.
        copy_x, algorithm: Accepted and ignored. `X` is never changed.

    Attributes:
        cluster_centers_: (n_clusters, features). Repeats fill it up if there are too few distinct vectors.
        labels_: Each vector's nearest codevector.
        inertia_: The total squared error.
        n_iter_: The number of iterations of GLA on all the vectors, as scikit-learn counts them.
    """

    # For pickles that do not hold it.
    compute_labels = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        method: str = "auto",
        effort: str = "normal",
        random_state: Any = None,
        cosine: bool = False,
        time_limit: float | None = None,
        compute_labels: bool = True,
        init: Any = "auto",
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
        self.compute_labels = compute_labels
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.copy_x = copy_x
        self.algorithm = algorithm

    def _runs(self) -> int:
        is_named = isinstance(self.init, str)
        if is_named and self.init not in ("auto", "k-means++", "random"):
            raise ValueError(f"init must be 'auto', 'k-means++', 'random', an array or a callable, not {self.init!r}")
        if self.n_init == "auto":
            return _RANDOM_RUNS if callable(self.init) or (is_named and self.init == "random") else 1
        if whole_number("n_init", self.n_init) > 1 and not is_named and not callable(self.init):
            message = "Explicit initial center position passed: performing only one init"
            warnings.warn(f"{message} instead of n_init={self.n_init}.", RuntimeWarning, stacklevel=4)
            return 1
        return int(self.n_init)

    def _start(self, X: Any, weights: Any, state: Any) -> Array | None:
        start, size = self.init, self.n_clusters
        if callable(start):
            start = start(X, size, random_state=state)
        elif isinstance(start, str):
            if start == "auto" or (start == "k-means++" and (self.method == "auto" or is_dask(X))):
                return None
            weights = None if weights is None else np.broadcast_to(computed(weights), X.shape[:1]).astype(float)
            if start == "k-means++":
                start = kmeans_plusplus(X, size, sample_weight=weights, random_state=state)[0]
            else:
                repeats = weights is not None and np.count_nonzero(weights) < size
                start = X[state.choice(X.shape[0], size, repeats, None if weights is None else weights / weights.sum())]
        start = np.array(start.toarray() if sparse.issparse(start) else start, np.float64, ndmin=2)
        wrong = f"The shape of the initial centers {start.shape} does not match the number of"
        if len(start) != size:
            raise ValueError(f"{wrong} clusters {size}.")
        if start.shape[1:] != X.shape[1:]:
            raise ValueError(f"{wrong} features of the data {X.shape[1]}.")
        return start

    def _run(self, X: Any, weights: Any, settings: dict[str, Any]) -> tuple[float, Array, Array | None, int]:
        """The total error, the codebook, the labels, and the number of iterations."""
        if is_dask(X):
            from . import _dask_codebooks

            codebook, error, count = _dask_codebooks.train(X, weights, self.cosine, settings, codebook_type(X))
            labels, history = None, [error]
        else:
            codebook, labels, error, steps, history = _core.train(to_data(X, weights, self.cosine), settings)
            # scikit-learn also counts the iteration that finds nothing to change.
            count = min(steps + 1, self.max_iter or steps + 1)
        if self.verbose:
            rounds = (f"Iteration {index}, inertia {inertia}." for index, inertia in enumerate(history))
            print("Initialization complete", *rounds, sep="\n")
        return error, codebook, labels, count

    @within_thread_limit()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "KMeans":
        """Trains the codebook."""
        X = checked(self, X, reset=True)
        steps = None if self.max_iter is None else whole_number("max_iter", self.max_iter)
        settings: dict[str, Any] = options(self) | {
            "max_steps": steps,
            "tolerance": self.tol,
            "labels": bool(self.compute_labels),
        }
        self._check_count(X.shape[0])
        seed = settings["seed"]
        # Seeding a generator takes longer than a small fit, so it is done only for a start that needs one.
        state = None if isinstance(self.init, str) and self.init == "auto" else check_random_state(seed % 2**32)
        starts = enumerate(self._start(X, sample_weight, state) for _ in range(self._runs()))
        runs = (self._run(X, sample_weight, settings | {"seed": seed ^ n << 32, "start": start}) for n, start in starts)
        self.inertia_, codebook, labels, self.n_iter_ = min(runs, key=lambda run: run[0])
        self.cluster_centers_ = self._filled_up(codebook, result_type(X))
        self._n_features_out = self.n_clusters
        self.__dict__.pop("labels_", None)
        if self.compute_labels:
            self.labels_ = self.predict(X) if labels is None else labels.view(np.int32)
        return self
