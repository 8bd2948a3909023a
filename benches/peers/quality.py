"""How good the regions are."""

from collections.abc import Callable
from functools import partial
from typing import Any

import higra
import numpy as np
import vqseg
from common import PHOTOS, Array, Bench, Table, border_length, timed
from PIL import Image
from regions import FIELDS, with_higra
from skimage import measure, segmentation


def squared_error(picture: Array, labels: Array) -> float:
    flat, counts = labels.ravel(), np.maximum(np.bincount(labels.ravel()), 1)
    bands = picture.reshape(-1, picture.shape[2]).T.astype("f8")
    return float(sum(((band - (np.bincount(flat, band) / counts)[flat]) ** 2).sum() for band in bands))


def refining(bench: Bench) -> Table:
    yield ["`--refine` at 1,000 regions", "squared error", "border length", "its time / the tree's"]
    for name in [*PHOTOS, FIELDS]:
        picture = bench.picture(name)
        tree, tree_time = timed(vqseg.merge_tree, picture)
        plain, (refined, seconds) = tree.cut(1000), timed(tree.cut, 1000, refine=True)
        error, border = (
            squared_error(picture, refined) / squared_error(picture, plain),
            border_length(refined) / border_length(plain),
        )
        yield [bench.path(name).stem, f"{error - 1:+.1%}", f"{border - 1:+.1%}", f"{seconds / tree_time:.2f}"]


def fields(bench: Bench) -> Table:
    picture = bench.picture(FIELDS)
    plain = vqseg.segment(picture, 1000)
    yield ["1,000 regions of Sentinel-2 fields", "error / `variance`'s", "border / `variance`'s", "smallest region"]
    settings: dict[str, Any] = {
        "`variance`": {},
        "`mumford-shah`": {"criterion": "mumford-shah"},
        "`--preset cover`": {"preset": "cover"},
    }
    for name, options in settings.items():
        labels = vqseg.segment(picture, 1000, **options)
        error, border = (
            squared_error(picture, labels) / squared_error(picture, plain),
            border_length(labels) / border_length(plain),
        )
        yield [name, f"{error:.2f}", f"{border:.2f}", str(np.bincount(labels.ravel())[1:].min())]


def overlaps(truth: Array, labels: Array) -> Array:
    width = int(labels.max()) + 1
    cells = truth.ravel().astype(int) * width + labels.ravel()
    return np.bincount(cells, minlength=(int(truth.max()) + 1) * width).reshape(-1, width)


def covering(truths: Array, labels: Array) -> float:
    """How well each true region is matched by one region, weighted by its size."""

    def of_one(shared: Array) -> float:
        sizes = shared.sum(axis=1, keepdims=True)
        matches = shared / np.maximum(sizes + shared.sum(axis=0) - shared, 1)
        return float((sizes[:, 0] * matches.max(axis=1)).sum() / labels.size)

    return float(np.mean([of_one(overlaps(truth, labels)) for truth in truths]))


def achievable_accuracy(truths: Array, labels: Array) -> float:
    return float(np.mean([overlaps(truth, labels).max(axis=0).sum() / labels.size for truth in truths]))


def higra_cutter(picture: Array, criterion: str) -> Callable[[int], Array]:
    tree, _ = with_higra(picture, criterion)
    order = np.maximum(np.arange(tree.num_vertices()) - (tree.num_leaves() - 1), 0)
    cuts = higra.HorizontalCutExplorer(tree, order)
    return lambda count: measure.label(cuts.horizontal_cut_from_num_regions(count).labelisation_leaves(tree) + 1)


def near_count(segment: Callable[[float], Array], count: int) -> Array:
    """Adjusts a method's knob, which gives more regions as it rises, until it gives about `count`."""
    knob, tries = float(count), []
    for _ in range(6):
        tries.append(segment(knob))
        found = len(np.unique(tries[-1]))
        if abs(found / count - 1) < 0.05:
            break
        knob *= count / found
    return min(tries, key=lambda labels: abs(len(np.unique(labels)) - count))


def superpixels(picture: Array, method: str, knob: float) -> Array:
    if method == "SLIC":
        return np.asarray(segmentation.slic(picture, n_segments=round(knob)))
    return np.asarray(segmentation.felzenszwalb(picture, scale=5e4 / knob, min_size=round(8e3 / knob)))


def human_truth(bench: Bench) -> Table:
    counts, scores = [2, 3, 4, 6, 8, 12, 16, 24, 32], dict[str, list[list[float]]]()
    for path in sorted(bench.path("bsds500").glob("*.jpg")):
        picture, truths = np.array(Image.open(path)), np.load(path.with_suffix(".npz"))["truths"]
        cutters: dict[str, Callable[[int], Array]] = {
            "vqseg, `--preset photo`": vqseg.merge_tree(picture, preset="photo").cut,
            "vqseg, defaults": vqseg.merge_tree(picture).cut,
            "Higra, Ward": higra_cutter(picture, "variance"),
            "Higra, Mumford-Shah": higra_cutter(picture, "mumford-shah"),
        }
        cutters |= {name: partial(near_count, partial(superpixels, picture, name)) for name in ("SLIC", "Felzenszwalb")}
        for name, cut in cutters.items():
            coverings = [covering(truths, cut(count)) if "," in name else np.nan for count in counts]
            scores.setdefault(name, []).append(
                coverings + [achievable_accuracy(truths, cut(count)) for count in (200, 600)]
            )
    yield ["method", "covering at the best fixed count", "achievable accuracy at 200", "at 600"]
    for name, rows in scores.items():
        *coverings, at_200, at_600 = np.mean(rows, axis=0)
        best = f"{max(coverings):.3f} at {counts[np.argmax(coverings)]}" if "," in name else "no hierarchy"
        yield [name, best, f"{at_200:.4f}", f"{at_600:.4f}"]


def land_cover(bench: Bench) -> Table:
    from sklearn.ensemble import RandomForestClassifier

    picture = np.load(bench.path("scenes/indian_pines/Indian_pines_corrected.npy"))
    truth = np.load(bench.path("scenes/indian_pines/Indian_pines_gt.npy")).ravel()
    pixels = picture.reshape(len(truth), -1)
    tree = vqseg.merge_tree(picture, preset="cover")
    table = tree.attributes("auto")
    regions = np.column_stack([table[name] for name in table if name.startswith(("mean_", "std_"))])
    yield ["labelled points a class", "accuracy from pixels", f"from {len(regions)} regions"]
    for count in 5, 20:
        scores = []
        for rng in map(np.random.default_rng, range(5)):
            points = np.concatenate([rng.choice(np.flatnonzero(truth == c), count, False) for c in range(1, 17)])
            others = np.setdiff1d(np.flatnonzero(truth), points)
            for features in pixels, regions[tree.cut("auto").ravel() - 1]:
                forest = RandomForestClassifier(random_state=0).fit(features[points], truth[points])
                scores.append(forest.score(features[others], truth[others]))
        yield [str(count), f"{np.mean(scores[::2]):.0%}", f"{np.mean(scores[1::2]):.0%}"]


SUITES = [refining, fields, human_truth, land_cover]
