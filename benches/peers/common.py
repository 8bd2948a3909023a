"""What the suites share: data, clocks and tables."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Table = Iterator[list[str]]
T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("VQSEG", ROOT / "target/release/vqseg"))
PHOTOS = [f"photos/kodim{number:02}.png" for number in (3, 5, 13, 15, 20, 23)]
RELEASES = {"0.1.0": "0a57a65", "0.2.0": "313fe6e"}
ELEPHANTS = "Elephants_5640x3172.jpg"


class Missing(Exception):
    """Data that a suite needs is not at hand."""


@dataclass
class Bench:
    source: Path | None
    slow: bool

    def path(self, name: str) -> Path:
        folders = [ROOT / "datasets/downloads", self.source, Path("/usr/share/backgrounds/mate/abstract")]
        for folder in filter(None, folders):
            if (folder / name).exists():
                return folder / name
        raise Missing(f"{name} is missing; see datasets/README.md")

    def picture(self, name: str) -> Array:
        """As (rows, columns, bands)."""
        if name.endswith(".npy"):
            return np.ascontiguousarray(np.load(self.path(name)))
        if name.endswith(".tif"):
            import rasterio

            with rasterio.open(self.path(name)) as file:
                return np.ascontiguousarray(file.read().transpose(1, 2, 0))
        return np.atleast_3d(np.array(Image.open(self.path(name))))

    def megapixel(self) -> Array:
        return self.picture(ELEPHANTS)[1000:2000, 2000:3000].copy()

    def write_mosaic(self, name: str, side: int, sea: float = 0) -> None:
        """A tiled, deflated GeoTIFF of four uint16 bands: a Sentinel-2 scene mirrored again and again, with noise.

        The share `sea` of it, behind a slanting coast, is flat but for that noise.
        """
        import rasterio

        scene, rng = self.picture("scenes/sentinel2_fields_8band.tif")[..., :4], np.random.default_rng(0)
        rows, columns = (np.pad(np.arange(size), (0, side), "symmetric")[:side] for size in scene.shape[:2])
        grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 3e5, 0, -10, 5.4e6)}
        storage = {"tiled": True, "compress": "deflate", "num_threads": "all_cpus", "bigtiff": "if_safer"}
        with rasterio.open(name, "w", "GTiff", side, side, 4, dtype="uint16", **grid, **storage) as file:
            for first in range(0, side, 1024):
                strip = scene[rows[first : first + 1024]][:, columns]
                coast = sea * (side / 2 + np.arange(first, first + len(strip)))
                strip[np.arange(side) < coast[:, None]] = scene.min(axis=(0, 1))
                strip = (strip + rng.integers(0, 16, strip.shape, "uint16")).transpose(2, 0, 1)
                file.write(strip, window=((first, first + strip.shape[1]), (0, side)))


def timed(work: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """The result and the least time of up to five runs, or of one if it takes over a second."""
    # The threads of BLAS and OpenMP spin for a while after their work, and would slow whichever tool comes next.
    time.sleep(0.3)
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        began = time.perf_counter()
        result = work(*arguments, **options)
        times.append(time.perf_counter() - began)
    return result, min(times)


def command(*words: Any, binary: Path = BINARY) -> dict[str, Any]:
    """Our command's summary, with the whole process's `wall` and `cpu` times and its `peak` memory in bytes."""
    began = time.perf_counter()
    # GNU time, since a child's own peak would include this process's at the fork.
    line = ["/usr/bin/time", "-f", "%M %U %S", str(binary), *map(str, words), "--json", "--quiet", "--overwrite"]
    result = subprocess.run(line, capture_output=True, text=True)
    wall = time.perf_counter() - began
    if result.returncode:
        raise RuntimeError(result.stderr)
    peak, user, system = map(float, result.stderr.split())
    return json.loads(result.stdout) | {"wall": wall, "cpu": user + system, "peak": 1024 * peak}


def serial_share(run: dict[str, Any]) -> float:
    """Of a run on two threads, of which one idles for as long as the work is serial."""
    return float((2 * run["wall"] - run["cpu"]) / run["cpu"])


def release(version: str) -> Path:
    """The command of an earlier release, built from this repository's history."""
    folder = ROOT / f"target/release-{version}"
    if not (folder / "target/release/vqseg").exists():
        folder.mkdir(exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASES[version]], cwd=ROOT, check=True, capture_output=True)
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
        subprocess.run(["cargo", "build", "--release", "--package", "vqseg"], cwd=folder, check=True)
    return folder / "target/release/vqseg"


def mse(vectors: Array, codebook: Array) -> float:
    """In f64 on all the data, by no code of ours."""
    centre = vectors[:100_000].mean(axis=0, dtype=np.float64)
    codebook = codebook - centre
    norms, total, step = (codebook**2).sum(axis=1), 0.0, max(256, 2**21 // len(codebook))
    for first in range(0, len(vectors), step):
        part = vectors[first : first + step] - centre
        scores = part @ (-2 * codebook.T)
        scores += norms
        total += ((part - codebook[scores.argmin(axis=1)]) ** 2).sum()
    return total / vectors.size


def blocks(grey: Array) -> Array:
    rows, columns = grey.shape[0] // 4, grey.shape[1] // 4
    return grey[: 4 * rows, : 4 * columns].reshape(rows, 4, columns, 4).swapaxes(1, 2).reshape(-1, 16)


def border_length(labels: Array) -> int:
    return int((labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum())


def times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2g}×" if ratio < 1 else f"{ratio:.1f}×"


def markdown(rows: Iterable[list[str]]) -> Iterator[str]:
    for index, row in enumerate(rows):
        yield f"| {' | '.join(row)} |"
        if index == 0:
            yield "|" + "---|" * len(row)
