"""Prepared codebooks, shards, blocks, sparse vectors and one dimension."""

import concurrent.futures
import os
import pickle
import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import vqseg
from conftest import BINARY, cli
from scipy import sparse
from sklearn import cluster, datasets


def nearest(vectors, codebook):
    return ((vectors[:, None].astype("f8") - codebook) ** 2).sum(axis=2).argmin(axis=1)


def test_one_codebook_serves_many_threads_and_any_number_of_vectors():
    rng = np.random.default_rng(0)
    codevectors, vectors = rng.normal(size=(300, 70)), rng.normal(size=(200, 70)).astype("f4")
    book = vqseg.Codebook(codevectors)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        found = list(pool.map(book.assign, np.split(vectors, [1, 2, 4, 7, 39, 80])))
    np.testing.assert_array_equal(np.concatenate(found), nearest(vectors, codevectors))
    with pytest.raises(ValueError, match="NaN"):
        book.assign(np.full((1, 70), np.nan))


def test_an_empty_chunk_has_no_distances():
    vectors = np.random.default_rng(0).normal(size=(300, 4))
    model = vqseg.KMeans(3).fit(vectors)
    np.testing.assert_array_equal(model.transform(da.from_array(vectors, ((100, 0, 200), 4))), model.transform(vectors))


def test_predict_follows_centres_that_were_changed_in_place():
    vectors = np.random.default_rng(0).normal(size=(200, 4))
    model = vqseg.KMeans(5).fit(vectors)
    model.predict(vectors)
    model.cluster_centers_[0] = 50
    np.testing.assert_array_equal(model.predict(vectors), nearest(vectors, model.cluster_centers_))


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_shards_train_in_less_memory_than_they_take():
    rng = np.random.default_rng(0)
    centres = 10 * rng.normal(size=(24, 128))
    paths = [f"shard{index}.npy" for index in range(24)]
    for path, centre in zip(paths, centres):
        np.save(path, centre.astype("f4") + rng.random((50_000, 128), "f4"))
    words = [BINARY, "train", *paths, "-k", "24", "-o", "book.npy", "--labels", "all.npy", "--threads", "2"]
    result = subprocess.run(["sh", "-c", 'ulimit -v 590000; exec "$@"', "sh", *words], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    labels = np.load("all.npy").reshape(24, -1)
    np.testing.assert_allclose(np.load("book.npy")[labels[:, 0]], centres + 0.5, atol=0.01)
    assert cli("assign", *paths, "--codebook", "book.npy", "-o", "l-{name}.npy")["mse"] == pytest.approx(1 / 12, 1e-3)
    np.testing.assert_array_equal([np.load(f"l-{path}") for path in paths], labels)
    for path in paths:
        Path(path).unlink()


def test_a_draft_says_when_its_error_is_estimated():
    np.save("in.npy", np.random.default_rng(0).normal(size=(30_000, 8)))
    alone, labelled = (
        cli("train", "in.npy", "-k", 50, "--effort", "draft", *more) for more in ([], ["--labels=l.npy"])
    )
    assert alone["estimated"] and not labelled["estimated"] and alone["mse"] == pytest.approx(labelled["mse"], 0.05)


def test_blocks_in_any_order_give_the_codebook_of_all():
    vectors, truth = datasets.make_blobs(300_000, 3, centers=12, cluster_std=0.3, random_state=0)
    model = vqseg.MiniBatchKMeans(12, random_state=0)
    for index, block in enumerate(np.array_split(vectors[truth.argsort()], 30)):
        model.partial_fit(block)
        if index == 20:
            model = pickle.loads(pickle.dumps(model))
    assert -model.score(vectors) < 1.005 * vqseg.KMeans(12, random_state=0).fit(vectors).inertia_
    np.testing.assert_array_equal(before := model.labels_, model.predict(block))
    assert (model.partial_fit(block).labels_ == before).mean() > 0.99


def test_wide_sparse_vectors_are_never_made_dense():
    rng = np.random.default_rng(0)
    topics = np.arange(4000) % 5
    words = topics[:, None] * 200_000 + rng.zipf(1.3, (4000, 30)) % 200_000
    texts = sparse.csr_array(
        (np.ones(words.size), words.ravel().astype("i4"), np.arange(4001, dtype="i4") * 30), (4000, 1_000_000)
    )
    model = vqseg.KMeans(5, random_state=0).fit(texts)
    assert len(set(zip(topics, model.labels_))) == 5
    texts.sum_duplicates()
    assert model.inertia_ <= 1.000001 * cluster.KMeans(5, random_state=0).fit(texts).inertia_
    np.testing.assert_array_equal(model.predict(texts), model.labels_)
    assert (model.transform(texts).min(axis=1) ** 2).sum() == pytest.approx(model.inertia_) == -model.score(texts)


def test_one_dimension_row_by_row():
    centres, labels = vqseg.cluster_1d([[9, 1, 2, 30, 10], [5, 5, 4, 4, 4]], 3, sample_weight=[1, 3, 1, 1, 1])
    assert centres.tolist() == [[1.25, 9.5, 30], [4, 5, 5]]
    assert labels.tolist() == [[1, 0, 0, 2, 1], [1, 1, 0, 0, 0]]


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="counts threads")
@pytest.mark.parametrize(
    "limit", ["os.environ['OMP_NUM_THREADS'] = '1'", "fit; threadpoolctl.threadpool_limits(1)", "0"]
)
def test_thread_limits_hold(limit, monkeypatch):
    # A Dask cluster sets this in the process that starts it.
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    code = f"""import os, threadpoolctl, numpy, vqseg
{limit.replace("fit", "vqseg.KMeans")}
model = vqseg.KMeans(8)
before = len(os.listdir('/proc/self/task'))
model.fit(numpy.arange(900.0).reshape(-1, 3))
print(len(os.listdir('/proc/self/task')) - before)"""
    assert (int(subprocess.check_output([sys.executable, "-c", code])) == 1) == (limit != "0")


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="counts threads")
@pytest.mark.parametrize("is_set_first", [True, False])
def test_openmps_limit_is_the_one_at_import(is_set_first, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    steps = ["import vqseg", "os.environ['OMP_NUM_THREADS'] = '1'"][:: -1 if is_set_first else 1]
    code = f"""import os, numpy; {"; ".join(steps)}
before = len(os.listdir('/proc/self/task'))
vqseg.segment(numpy.eye(9), 2)
print(len(os.listdir('/proc/self/task')) - before)"""
    assert (int(subprocess.check_output([sys.executable, "-c", code])) == 1) == is_set_first
