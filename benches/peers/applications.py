"""Codebooks at work: search indexes, compression, palettes and large files."""

import io
import shutil
import subprocess
from pathlib import Path

import faiss
import numpy as np
import vqseg
from common import ELEPHANTS, PHOTOS, ROOT, Array, Bench, Missing, Table, command, timed, times
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter


def product_quantiser(bench: Bench) -> Table:
    vectors = np.random.default_rng(0).permutation(np.load(bench.path("vectors/sift99k.npy"))).astype("f4")
    queries, base = vectors[:1000], vectors[1000:]
    truth = faiss.knn(queries, base, 1)[1]
    yield ["SIFT, 16 subspaces of 256", "MSE", "seconds", "recall@1", "recall@10"]
    for effort in "fast", "normal", None:
        index = faiss.IndexPQ(128, 16, 8)
        if effort:
            model, seconds = timed(vqseg.ProductQuantizer(16, effort=effort).fit, base)
            faiss.copy_array_to_vector(model.codebooks_.ravel(), index.pq.centroids)
            index.is_trained = True
        else:
            seconds = timed(index.pq.train, base)[1]
            index.is_trained = True
        index.add(base)
        error, hits = np.mean((index.reconstruct_n() - base) ** 2, dtype="f8"), index.search(queries, 10)[1] == truth
        recalls = [f"{hits[:, :rank].any(axis=1).mean():.3f}" for rank in (1, 10)]
        yield [f"vqseg {effort}" if effort else "faiss", f"{error:.2f}", f"{seconds:.2f}", *recalls]


def picture_error(original: Array, file: str | io.BytesIO) -> float:
    decoded = Image.open(file).convert("RGB" if original.shape[2] == 3 else "L")
    return float(np.mean((np.atleast_3d(np.array(decoded, "f8")) - original) ** 2))


def compression(bench: Bench) -> Table:
    yield ["picture", "block, M", "bits a pixel", "PSNR, dB", "JPEG of no more bytes, dB"]
    for name in "paper/camera.pgm", "photos/kodim23.png":
        original = bench.picture(name)
        for block, size in ("4x4", 16), ("4x4", 64), ("4x4", 256), ("2x2", 64), ("2x2", 256), ("2x2", 1024):
            run, jpeg = command("compress", bench.path(name), "--block", block, "-k", size, "-o", "out.vq"), "cannot"
            for quality in range(1, 100):
                Image.fromarray(original.squeeze()).save(file := io.BytesIO(), "JPEG", quality=quality, optimize=True)
                if file.tell() > run["bytes"]:
                    break
                jpeg = f"{10 * np.log10(255**2 / picture_error(original, file)):.1f}"
            yield [Path(name).stem, f"{block}, {size}", f"{run['bits_per_pixel']:.2f}", f"{run['psnr']:.1f}", jpeg]


def palette_ratios(path: Path, original: Array, size: int) -> list[float]:
    ours = timed(command, "palette", path, "-k", size, "-o", "ours.png")[1]
    theirs = timed(subprocess.run, ["pngquant", "--nofs", "-f", "-o", "theirs.png", str(size), path], check=True)[1]
    error = picture_error(original, "ours.png") / picture_error(original, "theirs.png")
    return [error, theirs / ours, Path("ours.png").stat().st_size / Path("theirs.png").stat().st_size]


def drawn_pictures() -> dict[str, Array]:
    """A gradient with patches of other hues, a glow that fades out, and a screenshot with a photo in it."""
    rows, columns = np.mgrid[:480, :640]
    gradient = np.full((480, 640, 4), 255.0)
    gradient[..., :3] = np.dstack([60 + columns / 4, rows / 6, 110 + (rows + columns) / 8])
    gradient[400:, :80, :3], gradient[400:, 80:160, :3] = (20, 170, 40), (255, 150, 0)
    glow = np.dstack(
        [255 + 0 * rows, 80 + rows / 3, columns / 4, 300 * np.exp(-((np.hypot(rows - 240, columns - 320) / 130) ** 2))]
    )
    screen = Image.fromarray(np.where(rows[..., None] < 60, gradient, (246, 246, 248, 255)).astype(np.uint8))
    screen.paste(Image.open(ROOT / "datasets/samples/cat.png").resize((300, 200)), (320, 100))
    for line in range(16):
        ImageDraw.Draw(screen).text((20, 90 + 22 * line), f"Line {line} of a list in a window", "#203040", font_size=16)
    return {
        "gradient": gradient.astype(np.uint8),
        "glow": glow.clip(0, 255).astype(np.uint8),
        "screenshot": np.array(screen),
    }


def dither_errors(original: Path, result: str) -> Array:
    """On black and on white: the error after a blur of one pixel, that of the worst thousandth, and the file's size."""
    a, b = (np.array(Image.open(file).convert("RGBA"), "f8") for file in (original, result))
    on_black = b[..., :3] * b[..., 3:] / 255 - a[..., :3] * a[..., 3:] / 255
    errors = np.dstack([on_black, on_black + a[..., 3:] - b[..., 3:]])
    squares = np.sort((errors**2).mean(axis=2), axis=None)
    blurred = (gaussian_filter(errors, (1, 1, 0)) ** 2).mean()
    return np.array([blurred, squares[-(len(squares) // 1000) :].mean(), Path(result).stat().st_size])


def dithering(bench: Bench) -> Table:
    def ratios(path: Path, size: int) -> Array:
        ours = timed(command, "palette", path, "-k", size, "--dither", "-o", "ours.png")[1]
        theirs = timed(subprocess.run, ["pngquant", "-f", "-o", "theirs.png", str(size), path], check=True)[1]
        return np.append(dither_errors(path, "ours.png") / dither_errors(path, "theirs.png"), theirs / ours)

    if not shutil.which("pngquant"):
        raise Missing("pngquant is not installed")
    yield ["ours / pngquant's", "colours", "blurred error", "worst thousandth", "file size", "speed"]
    for size in 32, 256:
        photos = np.array([ratios(bench.path(name), size) for name in PHOTOS])
        yield ["six photos", str(size), *(f"{column.min():.2f} to {column.max():.2f}" for column in photos.T)]
        for name, picture in drawn_pictures().items():
            Image.fromarray(picture).save("in.png")
            yield [name, str(size), *(f"{ratio:.2f}" for ratio in ratios(Path("in.png"), size))]


def palettes(bench: Bench) -> Table:
    if not shutil.which("pngquant"):
        raise Missing("pngquant is not installed")
    yield ["against `pngquant --nofs`", "colours", "MSE / theirs", "speed of the whole process", "file size / theirs"]
    for size in 16, 64, 256:
        ratios = np.array([palette_ratios(bench.path(name), bench.picture(name), size) for name in PHOTOS])
        yield ["six photos", str(size), *(f"{column.min():.2f} to {column.max():.2f}" for column in ratios.T)]
    Image.open(bench.path(ELEPHANTS)).save("large.png", compress_level=1)
    yield [
        "18 megapixels",
        "256",
        *(f"{ratio:.2f}" for ratio in palette_ratios(Path("large.png"), bench.picture(ELEPHANTS), 256)),
    ]


def large_files(bench: Bench) -> Table:
    import pandas as pd

    vectors = np.random.default_rng(0).standard_normal((2_000_000, 128), np.float32)
    np.save("in.npy", vectors)
    Path("in.csv").write_text(pd.DataFrame(vectors[:50_000, :16]).to_csv(index=False, header=False) * 23)
    jobs: dict[str, list[object]] = {
        "1 GB .npy: `train -k 256`": ["train", "in.npy", "-k", 256, "-o", "codebook.npy"],
        "1 GB .npy: `assign`": ["assign", "in.npy", "--codebook", "codebook.npy", "-o", "labels.npy"],
        "200 MB CSV: `train -k 256`": ["train", "in.csv", "-k", 256],
        "18 megapixels: `compress`": ["compress", bench.path(ELEPHANTS), "-o", "out.vq"],
        "18 megapixels: `decompress`": ["decompress", "out.vq", "-o", "out.png"],
        "18 megapixels: `palette --dither`": ["palette", bench.path(ELEPHANTS), "--dither", "-o", "out.png"],
    }
    yield ["seconds", "read", "compute", "write", "reading against pandas"]
    for name, words in jobs.items():
        seconds = command(*words)["seconds"]
        versus = times(timed(pd.read_csv, "in.csv", header=None)[1] / seconds["read"]) if "CSV" in name else ""
        yield [name, *(f"{seconds[phase]:.2f}" for phase in ("read", "compute", "write")), versus]


SUITES = [product_quantiser, compression, palettes, dithering, large_files]
