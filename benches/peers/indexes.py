"""Codebooks for search indexes: the quickest training, single queries, shards, one dimension and sparse vectors."""

import time
from collections.abc import Callable
from pathlib import Path

import faiss
import numpy as np
import vqseg
from codebooks import Sets, mixture, single
from common import Array, Bench, Table, command, timed, times
from sklearn import cluster
from superkmeans import SuperKMeans


def large_sets(bench: Bench) -> Sets:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    yield "SIFT", single(np.load(bench.path("vectors/sift99k.npy"))), 1024
    model = hf_hub_download("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "model.safetensors")
    yield "embeddings", single(load_file(model)["embeddings.word_embeddings.weight"]), 2048
    yield "mixture", mixture(1_000_000, 128), 16_384


def as_lists(vectors: Array, codebook: Array) -> tuple[float, float, float]:
    """The error, the lists' imbalance as faiss defines it, and recall at 10 when 1% of the vectors is scanned."""
    cells = faiss.IndexFlatL2(vectors.shape[1])
    cells.add(single(codebook))
    errors, labels = cells.search(vectors, 1)
    sizes = np.bincount(labels.ravel(), minlength=len(codebook)).astype(float)
    queries = vectors[:: len(vectors) // 1000]
    neighbours = faiss.knn(queries, vectors, 11)[1][:, 1:]
    probes = cells.search(queries, len(codebook) // 16)[1]
    scanned = sizes[probes].cumsum(axis=1).mean(axis=0)
    found = (labels[neighbours] == probes[:, None]).mean(axis=(0, 1)).cumsum()
    recall = float(np.interp(len(vectors) / 100, scanned, found))
    return errors.mean(dtype=float) / vectors.shape[1], len(sizes) * (sizes**2).sum() / sizes.sum() ** 2, recall


def two_levels(vectors: Array, size: int) -> tuple[SuperKMeans, Array]:
    model = SuperKMeans(size, vectors.shape[1], hierarchical=True)
    return model, model.train(vectors)


def draft(bench: Bench) -> Table:
    yield ["set, M", "MSE: ours, theirs", "imbalance", "recall", "speed: codebook", "speed: with labels"]
    for name, vectors, size in large_sets(bench):
        ours, alone = timed(vqseg.KMeans(size, effort="draft", random_state=0, compute_labels=False).fit, vectors)
        labelled = timed(vqseg.KMeans(size, effort="draft", random_state=0).fit, vectors)[1]
        (peer, theirs), training = timed(two_levels, vectors, size)
        assigning = timed(peer.assign, vectors, theirs)[1]
        figures = zip(as_lists(vectors, ours.cluster_centers_), as_lists(vectors, theirs), (".4g", ".2f", ".3f"))
        yield [
            f"{name} {len(vectors):,}×{vectors.shape[1]}, {size:,}",
            *(f"{a:{digits}}, {b:{digits}}" for a, b, digits in figures),
            f"{times(training / alone)} ({alone:.2g} s)",
            f"{times((training + assigning) / labelled)} ({labelled:.2g} s)",
        ]


def a_call(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    calls = min(1000, 1 + int(0.05 / (time.perf_counter() - began)))
    return timed(lambda: [work(*arguments) for _ in range(calls)])[1] / calls


def queries(bench: Bench) -> Table:
    yield ["speed against faiss", "1 vector a call", "32", "1,000"]
    rng = np.random.default_rng(0)
    for size, dims in (256, 32), (1024, 128), (4096, 128), (4096, 768):
        codevectors, vectors = (rng.standard_normal((count, dims), np.float32) for count in (size, 1000))
        book, index = vqseg.Codebook(codevectors), faiss.IndexFlatL2(dims)
        index.add(codevectors)
        parts = [vectors[:count] for count in (1, 32, 1000)]
        ratios = [a_call(index.search, part, 1) / a_call(book.assign, part) for part in parts]
        yield [f"`Codebook`, {size:,}×{dims}", *map(times, ratios)]
    vectors = rng.standard_normal((5000, 128), np.float32)
    ours, theirs = vqseg.ProductQuantizer(16, effort="fast").fit(vectors), faiss.ProductQuantizer(128, 16, 8)
    faiss.copy_array_to_vector(ours.codebooks_.ravel(), theirs.centroids)
    parts = [vectors[:count] for count in (1, 32, 1000)]
    for name, code in (
        ("Codebook", vqseg.Codebook(ours.codebooks_).assign),
        ("ProductQuantizer.transform", ours.transform),
    ):
        ratios = [a_call(theirs.compute_codes, part) / a_call(code, part) for part in parts]
        yield [f"`{name}`, 16×256×8", *map(times, ratios)]


def shards(bench: Bench) -> Table:
    import dask.array as da

    def mini_batches() -> Array:
        model = cluster.MiniBatchKMeans(size, random_state=0)
        for path in paths:
            for batch in np.array_split(np.load(path), 25):
                model.partial_fit(batch)
        return np.asarray(model.cluster_centers_)

    def ours_in_batches() -> Array:
        model = vqseg.MiniBatchKMeans(size, random_state=0)
        for path in paths:
            for batch in np.array_split(np.load(path), 25):
                model.partial_fit(batch)
        return model.cluster_centers_

    def error(codebook: Array) -> float:
        np.save("codebook.npy", codebook)
        return float(command("assign", *paths, "--codebook", "codebook.npy", "-o", "labels.npy")["mse"])

    yield ["1.5 GB in 30 shards, M = 1,024", "MSE over that in memory", "seconds", "peak memory"]
    vectors, size = mixture(3_000_000, 128), 1024
    paths = [Path(f"shard{index}.npy") for index in range(30)]
    for path, part in zip(paths, np.split(vectors, 30)):
        np.save(path, part)
    held, seconds = timed(vqseg.KMeans(size, random_state=0).fit, vectors)
    least = held.inertia_ / vectors.size
    yield ["`KMeans` in memory", "1", f"{seconds:.1f}", ""]
    run = command("train", *paths, "-k", size)
    yield ["`vqseg train`", f"{run['mse'] / least:.4f}", f"{run['wall']:.1f}", f"{run['peak'] / 2**30:.2f} GiB"]
    lazy, seconds = timed(vqseg.KMeans(size, random_state=0).fit, da.from_array(vectors, (100_000, -1), name=False))
    yield ["`KMeans` on a Dask array", f"{lazy.inertia_ / held.inertia_:.4f}", f"{seconds:.1f}", ""]
    for name, train in ("our `partial_fit`", ours_in_batches), ("scikit-learn's `partial_fit`", mini_batches):
        codebook, seconds = timed(train)
        yield [name, f"{error(codebook) / least:.4f}", f"{seconds:.1f}", ""]
    for path in paths:
        path.unlink()


def one_dimension(bench: Bench) -> Table:
    import kmeans1d

    yield ["rows × values, M", "our error / kmeans1d's", "speed"]
    for rows, count, size in (1, 1000, 5), (1, 1_000_000, 3), (1, 200_000, 64), (256, 4096, 16):
        values = np.random.default_rng(0).standard_t(4, (rows, count))
        (centres, labels), ours = timed(vqseg.cluster_1d, values, size)
        found, theirs = timed(lambda values, size: [kmeans1d.cluster(row, size) for row in values], values, size)
        exact = np.array([np.array(row.centroids)[row.clusters] for row in found])
        ratio = ((np.take_along_axis(centres, labels, 1) - values) ** 2).sum() / ((exact - values) ** 2).sum()
        yield [f"{rows} × {count:,}, {size}", f"{ratio:.6f}", times(theirs / ours)]


def sparse(bench: Bench) -> Table:
    import sysconfig

    from sklearn.feature_extraction.text import TfidfVectorizer

    yield ["TF-IDF, M", "our error / scikit-learn's", "speed"]
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = [part for file in files for part in file.read_text("utf-8").split("\n\n") if len(part) > 100]
    vectors = TfidfVectorizer().fit_transform(texts)
    for size in 5, 20, 200:
        (ours, our_time), (theirs, their_time) = (
            timed(kind(size, random_state=0).fit, vectors) for kind in (vqseg.KMeans, cluster.KMeans)
        )
        name = f"{vectors.shape[0]:,}×{vectors.shape[1]:,}, {size}"
        yield [name, f"{ours.inertia_ / theirs.inertia_:.4f}", times(their_time / our_time)]


SUITES = [draft, queries, shards, one_dimension, sparse]
