"""Codebooks against faiss, SuperKMeans, scikit-learn and breathing k-means."""

from collections.abc import Callable, Iterator
from typing import Any

import faiss
import numpy as np
import vqseg
from bkmeans import BKMeans
from common import PHOTOS, ROOT, Array, Bench, Table, blocks, command, mse, timed, times
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from superkmeans import SuperKMeans

Sets = Iterator[tuple[str, Array, int]]


def with_faiss(vectors: Array, size: int) -> Array:
    model = faiss.Kmeans(vectors.shape[1], size, min_points_per_centroid=1)
    model.train(vectors)
    return np.asarray(model.centroids)


def with_superkmeans(vectors: Array, size: int) -> Array:
    return np.asarray(SuperKMeans(size, vectors.shape[1], False, iters=25, sampling_fraction=1.0).train(vectors))


def in_two_levels(vectors: Array, size: int) -> Array:
    return np.asarray(SuperKMeans(size, vectors.shape[1], hierarchical=True).train(vectors))


def estimator(kind: Any, **options: Any) -> Callable[[Array, int], Array]:
    return lambda vectors, size: kind(n_clusters=size, random_state=0, **options).fit(vectors).cluster_centers_


TRAINERS = {
    "vqseg draft": estimator(vqseg.KMeans, effort="draft", compute_labels=False),
    "vqseg fast": estimator(vqseg.KMeans, effort="fast"),
    "vqseg normal": estimator(vqseg.KMeans),
    "faiss": with_faiss,
    "SuperKMeans": with_superkmeans,
    "SuperKMeans, two levels": in_two_levels,
    "scikit-learn": estimator(KMeans),
    "bkmeans": estimator(BKMeans),
}


def single(array: Array) -> Array:
    return np.ascontiguousarray(array, np.float32)


def tuning_sets(bench: Bench) -> Sets:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    for name in "Bridge", "Camera", "Lena":
        yield name, single(blocks(bench.picture(f"paper/{name.lower()}.pgm"))), 256
    for name, size in ("Birch1", 100), ("Europe", 256):
        yield name, single(np.loadtxt(bench.path(f"clusters/{name.lower()}.txt"))), size
    yield "colours", single(bench.picture(PHOTOS[-1]).reshape(-1, 3)), 256
    yield (
        "blocks",
        single(np.vstack([blocks(np.array(Image.open(bench.path(name)).convert("L"))) for name in PHOTOS])),
        1024,
    )
    yield "SIFT", single(np.load(bench.path("vectors/sift99k.npy"))), 1024
    model = load_file(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors"))
    yield "tokens", single(model["embeddings.word_embeddings.weight"]), 512


def other_sets(bench: Bench) -> Sets:
    rng = np.random.default_rng(1)
    yield "cat blocks", single(blocks(np.array(Image.open(ROOT / "datasets/samples/cat.png").convert("L")))), 128
    yield "digits", single(load_digits().data), 100
    yield "13 bands", single(bench.picture("scenes/sentinel2_spain_13band.tif").reshape(-1, 13)[::4]), 64
    yield "log-normal", single(rng.lognormal(0, 1.5, (50_000, 8))), 200
    yield "Student's t", single(rng.standard_t(2, (100_000, 3))), 100
    yield "uniform", single(rng.random((30_000, 5))), 300
    yield "Gaussian", single(rng.normal(size=(20_000, 64))), 256


def compare(sets: Sets, slow: bool, results: dict[str, dict[str, tuple[float, float]]]) -> Table:
    yield ["set, M", *TRAINERS]
    for name, vectors, size in sets:
        found = results[name] = {}
        for tool, train in TRAINERS.items():
            if tool != "bkmeans" or slow or vectors.size * size < 1e8:
                codebook, seconds = timed(train, vectors, size)
                found[tool] = seconds, mse(vectors, codebook)
        cells = [f"{found[tool][1]:.5g}, {found[tool][0]:.3g} s" if tool in found else "not run" for tool in TRAINERS]
        yield [f"{name} {len(vectors):,}×{vectors.shape[1]}, {size}", *cells]


def training(bench: Bench) -> Table:
    from matplotlib.figure import Figure

    results: dict[str, dict[str, tuple[float, float]]] = {}
    yield from compare(tuning_sets(bench), bench.slow, results)
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    for axes, (name, found) in zip(figure.subplots(3, 3).ravel(), results.items()):
        least = min(error for _, error in found.values())
        for (tool, (seconds, error)), marker in zip(found.items(), "ooosDP^v"):
            axes.semilogx(seconds, 100 * (error / least - 1), marker, label=tool)
        axes.set_title(name)
        axes.tick_params(which="minor", labelbottom=False)
    figure.supxlabel("seconds")
    figure.supylabel("error above the lowest, %")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(ROOT / "docs/images/error-against-time.png", dpi=90)


def untuned(bench: Bench) -> Table:
    return compare(other_sets(bench), bench.slow, {})


def small(bench: Bench) -> Table:
    yield ["set", "M", "our error / the best of ten starts", "speed against one start"]
    for name, vectors, _ in tuning_sets(bench):
        for size in (2, 8, 16) if name in ("Bridge", "Lena", "Birch1", "colours") else ():
            ours, seconds = timed(TRAINERS["vqseg normal"], vectors, size)
            ratio = mse(vectors, ours) / mse(vectors, estimator(KMeans, n_init=10)(vectors, size))
            yield [name, str(size), f"{ratio:.4f}", times(timed(estimator(KMeans), vectors, size)[1] / seconds)]


def best(bench: Bench) -> Table:
    yield ["`--effort best` on Bridge", "MSE", "seconds"]
    for limit in [], ["--time-limit", "1"], ["--time-limit", "55" if bench.slow else "10"]:
        run = command("train", bench.path("paper/bridge.pgm"), "--block", "4x4", "-k", 256, "--effort", "best", *limit)
        yield [" ".join(limit) or "no limit", f"{run['mse']:.2f}", f"{run['seconds']['compute']:.1f}"]


def lloyd(bench: Bench) -> Table:
    yield ["set, M", "our error / scikit-learn's", "speed"]
    for name, vectors, _ in tuning_sets(bench):
        if name in ("Bridge", "Lena", "Birch1", "colours", "tokens"):
            start = np.random.default_rng(0).permutation(np.unique(vectors, axis=0))[:256]
            options = {"init": start, "n_init": 1, "tol": 0, "max_iter": 10_000}
            ours, our_time = timed(estimator(vqseg.KMeans, method="gla", **options), vectors, 256)
            theirs, their_time = timed(estimator(KMeans, **options), vectors, 256)
            yield [f"{name}, 256", f"{mse(vectors, ours) / mse(vectors, theirs):.4f}", times(their_time / our_time)]


def assigning(bench: Bench) -> Table:
    yield ["vectors", "M", "speed against faiss's flat search"]
    for count, dims in (1_000_000, 3), (400_000, 16), (100_000, 128), (20_000, 768):
        vectors = np.random.default_rng(0).standard_normal((count, dims), np.float32)
        for size in 256, 2048:
            model, index = vqseg.KMeans(size, effort="fast").fit(vectors[: 3 * size]), faiss.IndexFlatL2(dims)
            index.add(model.cluster_centers_)
            yield [
                f"{count:,}×{dims}",
                str(size),
                times(timed(index.search, vectors, 1)[1] / timed(model.predict, vectors)[1]),
            ]


def mixture(count: int, dims: int) -> Array:
    """Gaussian clusters of very different sizes and spreads."""
    rng = np.random.default_rng(0)
    centres, spreads = single(rng.normal(size=(2000, dims))), single(rng.uniform(0.2, 0.8, (2000, 1)))
    picks = (2000 * rng.random(count) ** 3).astype(int)
    return centres[picks] + spreads[picks] * rng.standard_normal((count, dims), np.float32)


def threads(bench: Bench) -> Table:
    yield ["set, M", "two threads against one", "same bytes", "Python's time / the command's compute time"]
    for name, vectors, size in tuning_sets(bench):
        if size >= 512 or name == "colours":
            np.save("in.npy", vectors)
            runs = [
                [command("train", "in.npy", "-k", size, "--threads", n, "-o", f"{n}.npy") for n in (1, 2)]
                for _ in range(5)
            ]
            one, two = (min(run[column]["seconds"]["compute"] for run in runs) for column in (0, 1))
            same = np.load("1.npy").tobytes() == np.load("2.npy").tobytes()
            python = min(timed(TRAINERS["vqseg normal"], vectors, size)[1] for _ in range(2))
            yield [f"{name}, {size}", times(one / two), "yes" if same else "NO", f"{python / two:.2f}"]


def large_job(shapes: list[tuple[int, int]], size: int) -> Table:
    yield ["vectors, M", "vqseg", "memory beyond the data", "faiss"]
    for count, dims in shapes:
        vectors = mixture(count, dims)
        np.save("in.npy", vectors)
        run = command("train", "in.npy", "-k", size, "-o", "out.npy")
        theirs, seconds = timed(with_faiss, vectors, size)
        # Scoring with NumPy would take longer than training. Our assignment is exact, and in f64 too.
        np.save("theirs.npy", theirs)
        error = command("assign", "in.npy", "--codebook", "theirs.npy", "-o", "labels.npy")["mse"]
        ours = f"{run['mse']:.5g}, {run['seconds']['compute']:.3g} s"
        yield [
            f"{count:,}×{dims}, {size:,}",
            ours,
            f"{run['peak'] / count - 4 * dims:.0f} bytes a vector",
            f"{error:.5g}, {seconds:.3g} s",
        ]


def many_vectors(bench: Bench) -> Table:
    return large_job([(1_000_000, 16), (10_000_000, 16)], 4096)


def many_codevectors(bench: Bench) -> Table:
    return large_job([(1_000_000, 128)], 16_384)


SUITES = [training, untuned, small, best, lloyd, assigning, threads]
SLOW_SUITES = [many_vectors, many_codevectors]
