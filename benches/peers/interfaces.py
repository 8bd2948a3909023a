"""Each job of the manual through the command, Python and Rust."""

import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import tifffile
import vqseg
from codebooks import mixture
from common import ROOT, Array, Bench, Table, command, timed
from PIL import Image

CALLER = ROOT / "target/release/time-job"
SAMPLES = ROOT / "datasets/samples"


@dataclass
class Job:
    name: str
    line: str
    rust: list[str]
    python: Callable[[], Any] | None


def enlarged(values: Array, axes: int, times: int) -> Array:
    """Mirrored to so many times its size along the first axes, with noise so that no part repeats."""
    margins = [(0, size * (times - 1) * (axis < axes)) for axis, size in enumerate(values.shape)]
    values = np.pad(values, margins, "symmetric")
    return values ^ np.random.default_rng(0).integers(0, 4, values.shape, values.dtype)


def region_jobs(is_large: bool) -> Iterator[Job]:
    def job(name: str, path: str, line: str, options: dict[str, Any], python: Callable[[], Any]) -> Job:
        output = line.split()[-1]
        rust = ["segment", json.dumps({"inputs": [path], "outputs": [output], **options})]
        return Job(name, f"segment {path} {line}", rust, python)

    times = 5 if is_large else 1
    with rasterio.open(SAMPLES / "landsat.tif") as file:
        scene, profile = enlarged(file.read().transpose(1, 2, 0), 2, times), file.profile
    with rasterio.open("scene.tif", "w", **profile | {"height": scene.shape[0], "width": scene.shape[1]}) as file:
        file.write(scene.transpose(2, 0, 1))
    photo = enlarged(np.array(Image.open(SAMPLES / "cat.png")), 2, times)
    Image.fromarray(photo).save("photo.png")
    volume = enlarged(tifffile.imread(SAMPLES / "membranes.tif"), 3, times)
    tifffile.imwrite("volume.tif", volume)
    radar = scene[..., 3] * np.random.default_rng(0).exponential(size=scene.shape[:2]).astype(np.float32)
    np.save("radar.npy", radar)

    count = 200 * times**2
    cuts = {"cuts": [{"count": count}]}
    fields: dict[str, Any] = {"preset": "cover", "smooth": 1}
    line = "--preset cover -n auto --smooth 1 -o out.gpkg"
    yield job(
        "field polygons", "scene.tif", line, fields | {"auto": True}, partial(vqseg.polygons, scene, "auto", **fields)
    )
    classes: dict[str, Any] = {"preset": "cover", "tiled": True, "classes": 6}
    line = f"--preset cover --tiled -n {count} --classes 6 -o out.gpkg"
    yield job("classes, in tiles", "scene.tif", line, classes | cuts, partial(vqseg.polygons, scene, count, **classes))
    line = f"--preset cover -n {count} -o out.html"
    page = partial(vqseg.segment, scene, count, preset="cover", output="out.html", overwrite=True)
    yield job("the page", "scene.tif", line, {"preset": "cover"} | cuts, page)
    for preset, path, values in (
        ("photo", "photo.png", photo),
        ("superpixels", "photo.png", photo),
        ("radar", "radar.npy", radar),
    ):
        python = partial(vqseg.segment, values, count, preset=preset)
        yield job(preset, path, f"--preset {preset} -n {count} -o out.tif", {"preset": preset} | cuts, python)
    options = {"preset": "membranes", "volume": True, "cuts": [{"max_cost": 128}]}
    python = partial(vqseg.segment, volume, max_cost=128, preset="membranes", volume=True)
    yield job("cells", "volume.tif", "--volume --preset membranes --max-cost 128 -o out.tif", options, python)
    line = "palette photo.png --dither -o out.png"
    yield Job("a dithered palette", line, ["palette", "photo.png"], partial(vqseg.palette, photo, dither=True))
    yield Job("compression", "compress photo.png -o out.vq", ["compress", "photo.png"], None)


def vector_jobs(is_large: bool) -> Iterator[Job]:
    def cluster_table() -> None:
        table = pd.read_csv("in.csv")
        numbers = table[["Age", "Income", "Online"]]
        table["cluster"] = vqseg.KMeans(4, random_state=0).fit_predict(numbers / numbers.std())
        table.to_csv("table.csv", index=False)

    customers = pd.concat([pd.read_csv(SAMPLES / "customers.csv")] * (2500 if is_large else 1), ignore_index=True)
    customers["CustomerID"] = customers.index + 1
    customers["Income"] = customers["Income"].str.replace(r"\D", "", regex=True).astype(int)
    customers["Income"] += np.random.default_rng(0).integers(0, 1000, len(customers))
    customers["Online"] = customers["Online"].str.rstrip("%").astype(float)
    customers.to_csv("in.csv", index=False)
    line = "train in.csv -k 4 --standardize --table table.csv -o out.csv"
    yield Job("a table", line, ["table", "in.csv"], cluster_table)

    vectors = mixture(500_000 if is_large else 5_000, 96)
    np.save("in.npy", vectors)
    model = vqseg.KMeans(256, random_state=0)
    np.save("codebook.npy", model.fit(vectors).cluster_centers_)
    yield Job("a codebook", "train in.npy -k 256 -o out.csv", ["train", "in.npy"], partial(model.fit, vectors))
    line = "assign in.npy --codebook codebook.npy -o out.npy"
    yield Job("assigning", line, ["assign", "in.npy"], partial(model.predict, vectors))
    line = "train in.npy -k 256 --subspaces 8 -o out.npy"
    product = vqseg.ProductQuantizer(8, random_state=0)
    yield Job("a product quantiser", line, ["product", "in.npy"], partial(product.fit, vectors))


def least(seconds: Callable[[], float]) -> float:
    """Of three runs, or of one if it takes over a second."""
    first = seconds()
    return first if first > 1 else min(first, seconds(), seconds())


def milliseconds(job: Job) -> str:
    def in_rust() -> float:
        return float(subprocess.run([CALLER, *job.rust], check=True, capture_output=True).stdout)

    by_command = least(lambda: command(*job.line.split())["wall"])
    by_rust = least(in_rust)
    by_python = None if job.python is None else timed(job.python)[1]
    return ", ".join("none" if each is None else f"{1000 * each:.0f}" for each in (by_command, by_python, by_rust))


def interfaces(bench: Bench) -> Table:
    yield ["milliseconds: the command, Python, Rust", "small", "large"]
    for jobs in region_jobs, vector_jobs:
        small, large = ({job.name: milliseconds(job) for job in jobs(is_large)} for is_large in (False, True))
        yield from ([name, small[name], large[name]] for name in small)


SUITES = [interfaces]
