import os
import signal
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
import vqseg
from conftest import SAMPLES, cli
from distributed import Client, LocalCluster, get_task_stream


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def kill_a_worker_once(block, marker, block_id=None):
    """The first task to see the last block takes its whole process down."""
    if block_id[0] == 2 and not os.path.exists(marker):
        open(marker, "w").close()
        os.kill(os.getpid(), signal.SIGKILL)
    return block


@pytest.mark.parametrize("criterion", ["variance", "baatz"])
def test_labels_equal_the_command_lines(client, cat, criterion, tmp_path):
    options = ["--criterion", criterion, "--min-size", 9, "--nodata", 50]
    cli("segment", SAMPLES / "cat.png", "--tiled", "--tile-size", 128, "-n", "500,90", "-o", "labels.npy", *options)
    image = da.from_array(cat, chunks=(100, 170, 2))
    image = image.map_blocks(kill_a_worker_once, str(tmp_path / "killed"), meta=cat[:0, :0, :0])
    labels = vqseg.segment(image, [500, 90], tile_size=128, criterion=criterion, min_size=9, nodata=50)
    assert isinstance(labels, da.Array) and (tmp_path / "killed").exists()
    np.testing.assert_array_equal(labels.compute(), np.load("labels.npy"))


def note_the_process(block, folder):
    open(os.path.join(folder, str(os.getpid())), "w").close()
    return block


@pytest.mark.parametrize("level", [{"mean_size": 900}, {"n_regions": "auto"}, {"n_regions": 50, "refine": True}])
def test_tiles_are_merged_by_the_workers_whatever_the_level(client, cat, level, tmp_path):
    excluded = np.indices(cat.shape[:2])[1] // 40
    image = da.from_array(cat, chunks=(100, 170, 3)).map_blocks(note_the_process, str(tmp_path), meta=cat[:0, :0, :0])
    with get_task_stream(client) as stream:
        labels = vqseg.segment(image, tile_size=128, exclude=(excluded, [2]), **level)
    assert sum(str(task["key"]).startswith("_work") for task in stream.data) >= 12
    assert isinstance(labels, da.Array) and not (tmp_path / str(os.getpid())).exists()
    np.testing.assert_array_equal(labels, vqseg.segment(cat, tile_size=128, exclude=(excluded, [2]), **level))


def test_a_fine_count_lowers_the_threshold(cat):
    mask = np.indices(cat.shape[:2])[0] < 40
    labels = vqseg.segment(da.from_array(cat), 9000, tile_size=128, mask=mask).compute()
    assert labels.max() == 9000 and not labels[40:].any()


def test_a_codebook_is_as_good_as_the_one_from_memory(client, cat, tmp_path):
    vectors = cat.reshape(-1, 3).astype("f4")
    spread = da.from_array(vectors, chunks=(30_000, 2))
    spread = spread.map_blocks(kill_a_worker_once, str(tmp_path / "killed"), meta=vectors[:0, :0])
    model = vqseg.KMeans(64).fit(spread)
    assert model.inertia_ < 1.01 * vqseg.KMeans(64).fit(vectors).inertia_ and (tmp_path / "killed").exists()
    assert model.inertia_ == pytest.approx(-model.score(vectors)) == -model.score(spread)
    np.testing.assert_array_equal(model.labels_.compute(), model.predict(vectors))
    np.testing.assert_array_equal(model.transform(spread)[:9].compute(), model.transform(vectors[:9]))


def test_masked_values_are_refused_as_in_numpy():
    vectors = da.ma.masked_equal(da.from_array(np.arange(40.0).reshape(20, 2), chunks=7), 31)
    model = vqseg.KMeans(2).fit(np.eye(2))
    calls = [model.score, model.predict, model.transform, vqseg.KMeans(2).fit, vqseg.ProductQuantizer(1, 2).fit]
    for call in calls:
        with pytest.raises(ValueError, match="masked"):
            np.asarray(call(vectors))


def test_one_thread_is_enough():
    script = """
import dask.array as da, vqseg
assert vqseg.KMeans(3).fit(da.arange(600, chunks=100).reshape(-1, 2)).n_iter_ > 0
assert len(vqseg.polygons(da.arange(6400, chunks=800).reshape(80, 80), 5, nodata=3)) == 5
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"RAYON_NUM_THREADS": "1"}, check=True, timeout=200)
