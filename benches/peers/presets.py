"""The presets, beside the tools that do their jobs today."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import higra
import numpy as np
import tifffile
import vqseg
from common import Array, Bench, Table, timed, times
from PIL import Image
from quality import achievable_accuracy, covering
from skimage import metrics, segmentation
from tiles import with_opencv

COUNTS = [4, 6, 8, 10, 12, 16, 20, 24, 32]
# gPb-owt-ucm, from the maps that were published with BSDS500, at the best of five fixed thresholds.
GPB = {"bsds500-train": 0.601, "bsds500": 0.599}


def labelled_photos(bench: Bench, folder: str) -> Iterator[tuple[Array, Array]]:
    for path in sorted(bench.path(folder).glob("*.jpg")):
        yield np.array(Image.open(path)), np.load(path.with_suffix(".npz"))["truths"]


def photo(bench: Bench) -> Table:
    yield ["pictures", "`--preset photo`", "gPb-owt-ucm", "colour alone", "the defaults", "seconds a picture"]
    settings: list[dict[str, Any]] = [{"preset": "photo"}, {"preset": "photo", "edges": "none", "texture": 0}, {}]
    for folder, name in [("bsds500-train", "100 that were tuned on"), ("bsds500", "30 others")]:
        scores = []
        seconds: list[float] = []
        for picture, truths in labelled_photos(bench, folder):
            trees = [vqseg.merge_tree(picture, **options) for options in settings]
            scores.append([[covering(truths, tree.cut(count)) for count in COUNTS] for tree in trees])
            if len(seconds) < 5:
                seconds.append(timed(vqseg.segment, picture, 10, preset="photo")[1])
        ours, *others = (f"{row.max():.3f} at {COUNTS[row.argmax()]}" for row in np.mean(scores, axis=0))
        yield [name, ours, f"{GPB[folder]:.3f}", *others, f"{np.mean(seconds):.2f}"]


def superpixels(bench: Bench) -> Table:
    yield ["200 superpixels", "regions", "achievable accuracy", "largest region", "time / ours"]
    methods: dict[str, Callable[[Array], Array]] = {
        "`--preset superpixels`": lambda picture: vqseg.segment(picture, 200, preset="superpixels"),
        "OpenCV's SLIC": partial(with_opencv, count=200),
        "scikit-image's SLIC": partial(segmentation.slic, n_segments=200),
    }
    photos = list(labelled_photos(bench, "bsds500"))
    results = {name: timed(lambda method: [method(each) for each, _ in photos], methods[name]) for name in methods}
    for name, (all_labels, seconds) in results.items():
        accuracy = np.mean(
            [achievable_accuracy(truths, labels) for (_, truths), labels in zip(photos, all_labels, strict=True)]
        )
        count = np.mean([len(np.unique(labels)) for labels in all_labels])
        largest = np.mean([np.bincount(labels.ravel()).max() / labels.size for labels in all_labels])
        yield [
            name,
            f"{count:.0f}",
            f"{accuracy:.4f}",
            f"{largest:.1%}",
            times(seconds / next(iter(results.values()))[1]),
        ]


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """waterz prints from C++."""
    kept = os.dup(1)
    with open(os.devnull, "w") as nothing:
        os.dup2(nothing.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept, 1)
            os.close(kept)


def to_affinities(membranes: Array) -> Array:
    inside = 1 - membranes.astype("f4") / 255
    return np.stack([np.minimum(inside, np.roll(inside, 1, axis)) for axis in range(3)])


def with_waterz(affinities: Array, thresholds: list[float]) -> list[Array]:
    import waterz

    with silenced():
        return [np.array(labels) for labels in waterz.agglomerate(affinities, thresholds)]


def with_bioimage(membranes: Array, counts: list[int]) -> list[Array]:
    """Basins of the blurred map, and then the mean of the raw map along their borders."""
    from bioimage_cpp import filters, graph
    from bioimage_cpp import segmentation as basins
    from scipy import ndimage

    raw = membranes.astype("f4")
    blurred = filters.gaussian_smoothing(raw, 1.0)
    is_minimum = np.ones(raw.shape, bool)
    for axis in range(3):
        is_minimum &= blurred <= ndimage.minimum_filter1d(blurred, 3, axis)
    fragments = basins.watershed(blurred, basins.label(is_minimum).astype("u4"))
    regions = graph.region_adjacency_graph(fragments)
    means, sizes = graph.features.edge_map_features(regions, fragments, raw).T
    policies = (
        graph.agglomeration.EdgeWeightedClusterPolicy(num_clusters_stop=count, size_regularizer=0) for count in counts
    )
    merged = (
        policy.optimize(regions, np.ascontiguousarray(means), edge_sizes=np.ascontiguousarray(sizes))
        for policy in policies
    )
    return [graph.project_node_labels_to_pixels(regions, fragments, labels) for labels in merged]


def membranes(bench: Bench) -> Table:
    from scipy import ndimage

    small, truth = (tifffile.imread(bench.path(f"membranes/{name}.tif")) for name in ("membranes", "cells"))
    large = np.pad(small, [(0, 150), (0, 200), (0, 100)], "symmetric")
    counts = list(range(40, 121, 5))
    thresholds = list(np.arange(0.5, 0.99, 0.02))
    ours = partial(vqseg.segment, preset="membranes", volume=True)
    affinities, blurred = to_affinities(large), to_affinities(ndimage.gaussian_filter(large.astype("f4"), 1))
    rows = {
        "`--preset membranes`": (np.moveaxis(ours(small, counts), -1, 0), partial(ours, large, 800)),
        "waterz": (with_waterz(to_affinities(small), thresholds), partial(with_waterz, affinities, [0.8])),
        "waterz, on a map that was blurred before": (
            with_waterz(to_affinities(ndimage.gaussian_filter(small.astype("f4"), 1)), thresholds),
            partial(with_waterz, blurred, [0.8]),
        ),
        "bioimage-cpp": (with_bioimage(small, counts), partial(with_bioimage, large, [800])),
    }
    yield [
        "method",
        "variation of information at the best cut",
        f"time on {large.size / 1e6:.0f} million voxels",
        "/ ours",
    ]
    our_time = 0.0
    for name, (cuts, run) in rows.items():
        best = min(metrics.variation_of_information(truth, cut, ignore_labels=[0]).sum() for cut in cuts)
        seconds = timed(run)[1]
        our_time = our_time or seconds
        yield [name, f"{best:.3f} bits", f"{seconds:.2f} s", times(seconds / our_time)]


def average_linkage(bench: Bench) -> Table:
    fragments, stored = (tifffile.imread(bench.path(f"membranes/{name}.tif")) for name in ("fragments", "membranes"))
    untied = stored + np.random.default_rng(0).random(stored.shape)
    tree, our_time = timed(vqseg.merge_tree, untied, criterion="edges", initial=fragments, volume=True)

    def with_higra() -> tuple[Any, Any]:
        grid = higra.get_nd_regular_graph(
            untied.shape, [(0, 0, 1), (0, 1, 0), (1, 0, 0), (0, 0, -1), (0, -1, 0), (-1, 0, 0)]
        )
        regions = higra.make_region_adjacency_graph_from_labelisation(grid, fragments)
        strengths = higra.weight_graph(grid, untied, higra.WeightFunction.mean)
        means = higra.rag_accumulate_on_edges(regions, higra.Accumulators.mean, strengths)
        return higra.binary_partition_tree_average_linkage(regions, means, higra.attribute_edge_length(regions))

    (theirs, costs), seconds = timed(with_higra)
    cuts = higra.HorizontalCutExplorer(theirs, costs)
    counts = range(2, tree.counts[1], 5)
    equal = sum(
        higra.is_in_bijection(tree.cut(count), cuts.horizontal_cut_from_num_regions(count).labelisation_leaves(theirs))
        for count in counts
    )
    yield ["from the volume's own fragments", "cuts that equal Higra's average linkage", "Higra's time / ours"]
    yield [f"{tree.counts[1]} fragments", f"{equal} of {len(counts)}", times(seconds / our_time)]


def new_costs(bench: Bench) -> Table:
    picture = bench.megapixel()
    grey = picture[..., 1].copy()
    seeds = np.zeros(grey.shape, "u4")
    seeds[20::40, 20::40] = 1
    edge_map = np.abs(np.gradient(grey.astype("f4"))).sum(axis=0)
    plain = timed(vqseg.merge_tree, picture, criterion="mumford-shah")[1]
    yield ["the tree of a 1-megapixel photo", "time / `mumford-shah`'s"]
    settings: dict[str, dict[str, Any]] = {
        "`edges`, from basins": {"criterion": "edges", "edges": edge_map},
        "`mumford-shah --edges FILE`": {"edges": edge_map},
        "`mumford-shah --edges auto`": {"edges": "auto"},
        "`mumford-shah --texture`": {"texture": 0.3},
        "`mumford-shah --seeds`": {"seeds": seeds},
        "`--preset photo`": {"preset": "photo"},
    }
    for name, options in settings.items():
        yield [name, f"{timed(vqseg.merge_tree, picture, **{'criterion': 'mumford-shah'} | options)[1] / plain:.2f}"]


SUITES = [photo, superpixels, membranes, average_linkage, new_costs]
