"""scikit-learn's own k-means tests, from the installed package, with our `KMeans` in the place of theirs."""

import importlib.util
import inspect

import pytest
import sklearn.cluster
import vqseg

EXCUSED = {
    "test_kmeans_init_auto_with_initial_centroids": "reads the private _n_init",
    "test_n_init_auto": "reads the private _n_init",
    "test_sample_weight_init": "calls the private _init_centroids",
    "test_sample_weight_zero": "calls the private _init_centroids",
    "test_kmeans_relocated_clusters": "fixes how many of Lloyd's iterations refill an empty cluster",
    "test_kmeans_verbose": "fixes the words for the two ways in which Lloyd's iterations end",
    "test_warning_elkan_1_cluster": "fixes a warning of Elkan's variant of Lloyd's iterations",
}


def their_tests():
    spec = importlib.util.find_spec("sklearn.cluster.tests.test_k_means")
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sklearn.cluster, "KMeans", vqseg.KMeans)
        spec.loader.exec_module(module)
    tests = {name: test for name, test in vars(module).items() if name.startswith("test_")}
    assert EXCUSED.keys() <= tests.keys()
    uses_it = lambda test: "KMeans" in inspect.getsource(test).replace("MiniBatchKMeans", "")  # noqa: E731
    return {name: test for name, test in tests.items() if name not in EXCUSED and uses_it(test)}


globals().update(their_tests())
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(params=[0, 42])
def global_random_seed(request):
    return request.param


@pytest.fixture(params=["float32", "float64"])
def global_dtype(request):
    return request.param


@pytest.fixture(autouse=True)
def only_ours(request):
    values = getattr(request.node, "callspec", None) and request.node.callspec.params.values()
    if any(value is sklearn.cluster.MiniBatchKMeans for value in values or ()):
        pytest.skip("a test of scikit-learn's MiniBatchKMeans")
