import pickle

import numpy as np
import pandas as pd
import pytest
import vqseg
from conftest import DATA, cli
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

VECTORS = np.random.default_rng(0).normal(size=(3000, 8)).astype("f4")
EXCUSED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "scikit-learn's own KMeans is excused too"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [vqseg.KMeans(2), vqseg.KMeans(), vqseg.MiniBatchKMeans(2)],
    expected_failed_checks=lambda _: EXCUSED,
    xfail_strict=False,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", ["auto", "gla", "realloc"])
def test_results_equal_the_command_lines(method):
    np.save("vectors.npy", VECTORS)
    summary = cli(
        "train", "vectors.npy", "-k", 40, "--method", method, "--seed", 3, "-o", "out.npy", "--labels", "l.npy"
    )
    model = vqseg.KMeans(40, method=method, random_state=3).fit(VECTORS)
    np.testing.assert_array_equal(model.cluster_centers_, np.load("out.npy"), strict=True)
    np.testing.assert_array_equal(model.labels_, np.load("l.npy"))
    assert model.inertia_ == pytest.approx(summary["mse"] * VECTORS.size) == -model.score(VECTORS)


def test_gla_from_a_start_is_scikit_learns_lloyd():
    vectors, weights = VECTORS.astype("f8"), np.arange(3000) % 4
    arguments = {"n_clusters": 12, "init": vectors[:12], "n_init": 1, "tol": 0, "max_iter": 500}
    ours = vqseg.KMeans(method="gla", **arguments).fit(vectors, sample_weight=weights)
    theirs = cluster.KMeans(**arguments).fit(vectors, sample_weight=weights)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.transform(vectors), theirs.transform(vectors))
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


def test_pipelines_frames_and_pickles():
    frame = pd.DataFrame(VECTORS).add_prefix("x")
    pipeline = make_pipeline(StandardScaler(), vqseg.KMeans(3)).set_output(transform="pandas").fit(frame)
    assert list(pipeline.transform(frame)) == ["kmeans0", "kmeans1", "kmeans2"]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(pipeline)).predict(frame), pipeline[-1].labels_)


def test_repeats_fill_up_a_small_set():
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        model = vqseg.KMeans(5).fit([[1, 2], [3, 4], [1, 2]] * 2)
    assert model.cluster_centers_.shape == (5, 2) and model.predict([[3, 4], [1, 2]]).tolist() == [1, 0]


def test_cosine_and_product_quantisers():
    np.testing.assert_allclose(
        np.linalg.norm(vqseg.KMeans(9, cosine=True).fit(VECTORS).cluster_centers_, axis=1), 1, 1e-6
    )
    quantiser = vqseg.ProductQuantizer(4, 16, random_state=0).fit(VECTORS)
    codes = quantiser.transform(VECTORS)
    assert np.mean((quantiser.inverse_transform(codes) - VECTORS) ** 2) == pytest.approx(quantiser.mse_, 1e-5)
    np.save("vectors.npy", VECTORS)
    cli("train", "vectors.npy", "-k", 16, "--subspaces", 4, "-o", "pq.npy")
    cli("assign", "vectors.npy", "--codebook", "pq.npy", "-o", "codes.npy")
    np.testing.assert_array_equal(np.load("codes.npy"), codes, strict=True)
    assert list(quantiser.set_output(transform="pandas").transform(VECTORS))[3] == "productquantizer3"


@pytest.mark.parametrize("method", ["auto", "gla", "realloc"])
def test_seeds_runs_steps_and_verbose_mean_the_same_under_every_method(method, capsys):
    def fit(**options):
        return vqseg.KMeans(20, method=method, **options).fit(VECTORS)

    assert fit().inertia_ != fit().inertia_
    errors = [fit(random_state=seed, n_init=runs).inertia_ for seed in range(4) for runs in (1, 4)]
    assert np.less_equal(errors[1::2], errors[::2]).all() and errors[1::2] != errors[::2]
    short, long = (fit(random_state=0, init="k-means++", max_iter=steps) for steps in (2, 300))
    assert short.n_iter_ == 2 and short.inertia_ > long.inertia_ and not capsys.readouterr().out
    assert f"inertia {fit(verbose=1).inertia_:.9f}"[:14] in capsys.readouterr().out


@pytest.mark.parametrize("truth", sorted(DATA.glob("clusters/*-gt.txt")) if DATA else [], ids=lambda path: path.stem)
def test_every_true_cluster_is_found(truth):
    centroids, vectors = np.loadtxt(truth), np.loadtxt(str(truth).replace("-gt", ""))
    for seed in range(20):
        apart = vqseg.KMeans(len(centroids), random_state=seed).fit(vectors).transform(centroids)
        assert len(set(apart.argmin(axis=0))) == len(set(apart.argmin(axis=1))) == len(centroids), seed
