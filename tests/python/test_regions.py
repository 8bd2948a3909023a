import multiprocessing
import signal
import threading
import time

import higra
import numpy as np
import pandas as pd
import pytest
import vqseg
from conftest import SAMPLES, cli, refusal, same_partition
from PIL import Image
from scipy import sparse
from scipy.cluster import hierarchy


@pytest.mark.parametrize("name", ["cat.png", "camera.png"])
def test_regions_equal_higras_ward_tree(name):
    values = np.atleast_3d(Image.open(SAMPLES / name))[:300, :300]
    values = values + np.random.default_rng(0).uniform(-0.5, 0.5, values.shape)
    grid, pixels = higra.get_4_adjacency_graph(values.shape[:2]), 300 * 300
    theirs, _ = higra.binary_partition_tree_ward_linkage(grid, values.reshape(pixels, -1), altitude_correction="none")
    ours = vqseg.merge_tree(values)
    for count in 10, 100, 1000:
        # Higra numbers its nodes in the order of the merges.
        order = np.maximum(np.arange(theirs.num_vertices()) - (pixels - 1), 0)
        assert same_partition(
            ours.cut(count), higra.labelisation_horizontal_cut_from_threshold(theirs, order, pixels - count)
        )


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"criterion": "mumford-shah", "lab": True, "refine": True}, "--criterion mumford-shah --lab --refine"),
        ({"criterion": "baatz", "shape": 0.4, "min_size": 30}, "--criterion baatz --shape 0.4 --min-size 30"),
        ({"band_weights": np.array([1, 2, 3]), "connectivity": 8}, "--band-weights 1,2,3 --connectivity 8"),
        (
            {"band_weights": "standardize", "tolerance": 2, "nodata": 50},
            "--band-weights standardize --tolerance 2 --nodata 50",
        ),
    ],
)
def test_labels_equal_the_command_lines(cat, options, flags):
    cli("segment", SAMPLES / "cat.png", "-n", "300,60", "-o", "labels.npy", *flags.split())
    np.testing.assert_array_equal(vqseg.segment(cat, [300, 60], **options), np.load("labels.npy"))


def test_any_type_order_and_mask(cat):
    small = cat[:60, :80]
    plain = vqseg.segment(small, 20)
    for kind in "i8", "u4", ">u2", "f2":
        np.testing.assert_array_equal(vqseg.segment(np.asfortranarray(small.astype(kind)), 20), plain)
    np.testing.assert_array_equal(vqseg.segment(small.transpose(2, 0, 1), 20, channel_axis=0), plain)

    mask = np.indices((60, 80)).sum(axis=0) > 30
    masked = vqseg.segment(small, 20, mask=mask)
    np.testing.assert_array_equal(masked > 0, mask)
    np.testing.assert_array_equal(vqseg.segment(np.ma.masked_array(small, np.dstack([~mask] * 3)), 20), masked)
    np.testing.assert_array_equal(vqseg.segment(np.where(mask[..., None], small, np.nan), 20), masked)
    np.testing.assert_array_equal(vqseg.segment(small, 20, mask=np.where(mask, 1, np.nan)), masked)
    assert vqseg.segment(small, 5, volume=True).shape == small.shape


def test_trees_pass_between_python_and_the_command_line(cat):
    zones = np.indices(cat.shape[:2])[1] // 200 * -7
    np.save("zones.npy", zones)
    tree = vqseg.merge_tree(cat, min_size=10, boundaries=zones)
    tree.save("ours.npz")
    cli("segment", SAMPLES / "cat.png", "--tree", "ours.npz", "--boundaries", "zones.npy", "-n", 40, "-o", "out.csv")
    table = pd.read_csv("out.csv").drop(columns=["level", "parent"])
    pd.testing.assert_frame_equal(pd.DataFrame(tree.attributes(40)), table)
    assert "another picture" in refusal("segment", SAMPLES / "camera.png", "--tree", "ours.npz", "-n", 40)
    with pytest.raises(FileExistsError):
        tree.save("ours.npz")

    cli(
        "segment", SAMPLES / "cat.png", "--min-size", 10, "--boundaries", "zones.npy", "-n", 9, "--save-tree", "cli.npz"
    )
    np.testing.assert_array_equal(vqseg.Tree.load("cli.npz", cat).cut(40), tree.cut(40))
    assert np.load("cli.npz")["version"] == 2 and np.load("cli.npz")["parents"].size == 300 * 451
    with pytest.raises(ValueError, match="another picture"):
        vqseg.Tree.load("cli.npz", cat[::-1])
    with pytest.raises(ValueError, match="boundaries"):
        vqseg.Tree.load("cli.npz", cat).cut(40, refine=True)
    vqseg.Tree.load("cli.npz").save("again.npz")
    again = vqseg.Tree.load("again.npz", cat, boundaries=np.load("zones.npy"))
    np.testing.assert_array_equal(again.cut(40, refine=True), tree.cut(40, refine=True))


def test_a_complete_graph_gives_scipys_ward_linkage():
    points = np.random.default_rng(0).normal(size=(40, 3))
    ours, leaves = vqseg.merge_graph(points, sparse.csr_array(np.tril(np.ones((40, 40))))).linkage()
    theirs = hierarchy.ward(points)
    theirs[:, 2] = theirs[:, 2] ** 2 / 2
    np.testing.assert_allclose(ours, theirs)
    assert hierarchy.is_valid_linkage(ours) and leaves.tolist() == list(range(1, 41))


@pytest.mark.parametrize("criterion", ["variance", "mumford-shah", "baatz", "speckle", "edges"])
def test_scipy_takes_the_linkage_of_every_criterion(cat, criterion):
    linkage, _ = vqseg.merge_tree(cat[100:130, 150:180, 1] // 8 + 1, criterion=criterion).linkage()
    assert hierarchy.is_valid_linkage(linkage, throw=True)
    assert len(hierarchy.dendrogram(linkage, 5, "lastp", no_plot=True)["leaves"]) == 5


def test_a_graphs_tree_is_stored_whole():
    tree = vqseg.merge_graph([0, 10, 1], np.eye(3, k=1))
    tree.save("graph.npz")
    assert vqseg.Tree.load("graph.npz").cut(2).tolist() == [1, 2, 2]
    assert tree.costs == pytest.approx([40.5, 121 / 6])
    with pytest.raises(ValueError, match="masked"):
        vqseg.merge_graph(np.ma.masked_equal([0, 10, 1], 10), np.eye(3, k=1))


def test_errors_and_notices_are_pythons(cat):
    with pytest.raises(ValueError, match="channel_axis=0"):
        vqseg.segment(cat.transpose(2, 0, 1), 5)
    with pytest.raises(ValueError, match="band_weights must be"):
        vqseg.segment(cat, 5, band_weights=[1, np.nan, 1])
    with pytest.raises(ValueError, match="unknown criterion"):
        vqseg.segment(cat, 5, criterion="ward")
    with pytest.raises(ValueError, match="either n_regions or max_cost"):
        vqseg.segment(cat)
    with pytest.raises(FileNotFoundError):
        vqseg.Tree.load("absent.npz")
    with pytest.warns(UserWarning, match="made 1 region, not 5"):
        vqseg.segment(np.zeros((4, 4)), 5)


def test_it_works_after_a_fork(cat):
    expected = vqseg.segment(cat, 9)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(vqseg.merge_tree, (cat,)).get(60).cut(9), expected)


def test_ctrl_c_interrupts_while_other_threads_run():
    model = vqseg.KMeans(50, effort="best", time_limit=3600)
    vectors = np.random.default_rng(0).random((2000, 8))
    threading.Thread(target=lambda: (time.sleep(0.5), signal.raise_signal(signal.SIGINT))).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(vectors)
