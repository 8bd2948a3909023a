"""The speed and memory of merging, against Higra and rasterio."""

from typing import Any

import higra
import numpy as np
import vqseg
from common import ELEPHANTS, PHOTOS, Array, Bench, Table, command, timed, times

FIELDS = "scenes/sentinel2_fields_8band.tif"


def with_higra(picture: Array, criterion: str = "variance") -> Any:
    grid, values = higra.get_4_adjacency_graph(picture.shape[:2]), picture.reshape(-1, picture.shape[2]).astype("f8")
    if criterion == "variance":
        return higra.binary_partition_tree_ward_linkage(grid, values, altitude_correction="none")
    return higra.binary_partition_tree_MumfordShah_energy(grid, values)


def pixels(picture: Array) -> int:
    return int(picture.shape[0] * picture.shape[1])


def trees(bench: Bench) -> Table:
    yield ["picture", "bands", "vqseg, µs a pixel", "Higra", "speed", "a cut / the tree"]
    pictures = {
        "photo, 1 megapixel": bench.megapixel(),
        "kodim23": bench.picture(PHOTOS[-1]),
        "radar, 1 megapixel": bench.picture("scenes/sar_umbra_yasur.tif")[:1000, :1000].copy(),
        "Landsat": bench.picture("scenes/landsat7_olinda_6band.tif"),
        "Sentinel-2 fields": bench.picture(FIELDS),
        "Sentinel-2 Spain": bench.picture("scenes/sentinel2_spain_13band.tif"),
        "Indian Pines": bench.picture("scenes/indian_pines/Indian_pines_corrected.npy"),
    }
    for name, picture in pictures.items():
        (tree, ours), theirs = timed(vqseg.merge_tree, picture), timed(with_higra, picture)[1]
        each = [f"{1e6 * seconds / pixels(picture):.2f}" for seconds in (ours, theirs)]
        yield [name, str(picture.shape[2]), *each, times(theirs / ours), f"{timed(tree.cut, 1000)[1] / ours:.1%}"]


def criteria(bench: Bench) -> Table:
    names = ["mumford-shah", "baatz", "speckle"]
    yield ["time / that of `variance`", *(f"`{name}`" for name in names), "`mumford-shah`'s speed against Higra's"]
    pictures = {"kodim23": bench.picture(PHOTOS[-1]), "Sentinel-2 fields": bench.picture(FIELDS)}
    for name, picture in (
        pictures | {"photo, 4 megapixels": bench.picture(ELEPHANTS)[500:2548, 1500:3548].copy()}
    ).items():
        base, *others = (timed(vqseg.merge_tree, picture, criterion=each)[1] for each in ["variance", *names])
        versus = times(timed(with_higra, picture, "mumford-shah")[1] / others[0]) if name in pictures else "not run"
        yield [name, *(f"{seconds / base:.1f}" for seconds in others), versus]


def hard_pictures(bench: Bench) -> Table:
    rng, (y, x) = np.random.default_rng(0), np.indices((2048, 2048))
    photo, specks = bench.picture(ELEPHANTS)[500:2548, 1500:3548].copy(), rng.random(x.shape) < 0.05
    pictures = {
        "constant": 0 * x,
        "ramp": x + y,
        "checkerboard": (x + y) % 2,
        "stripes": x % 2,
        "5% specks of one value": specks,
        "5% specks of random colours": specks[..., None] * rng.integers(0, 256, photo.shape),
        "radar, a quarter zeros": np.pad(bench.picture("scenes/sar_umbra_yasur.tif")[..., 0], 24),
        "thresholded scan": photo.mean(axis=2) > 110,
        "clipped highlights": np.minimum(2.0 * photo, 255),
    }
    names = ["variance", "mumford-shah", "baatz", "speckle"]
    base = timed(vqseg.merge_tree, photo)[1]
    yield ["2,048 × 2,048; time / that of `variance` on a photo", *(f"`{name}`" for name in names)]
    for name, picture in pictures.items():
        yield [
            name,
            *(f"{timed(vqseg.merge_tree, picture.astype('u2'), criterion=each)[1] / base:.2f}" for each in names),
        ]


SCALE_HEADER = ["picture", "µs a pixel", "peak bytes a pixel", "reading and writing / the tree"]


def scale_row(name: str, path: str) -> list[str]:
    run = command("segment", path, "-n", 1000, "-o", "labels.tif")
    seconds, count = run["seconds"]["compute"], run["pixels"]
    return [name, f"{1e6 * seconds / count:.2f}", f"{run['peak'] / count:.0f}", f"{run['wall'] / seconds - 1:.0%}"]


def scale(bench: Bench) -> Table:
    yield SCALE_HEADER
    for name, picture in {
        "photo, 1 megapixel": bench.megapixel(),
        "photo, 18 megapixels": bench.picture(ELEPHANTS),
    }.items():
        np.save("in.npy", picture)
        yield scale_row(name, "in.npy")
    bench.write_mosaic("in.tif", 2048)
    yield scale_row("4 bands of uint16, 4 megapixels", "in.tif")


def satellite_tile(bench: Bench) -> Table:
    yield SCALE_HEADER
    bench.write_mosaic("in.tif", 10_980)
    yield scale_row("4 bands of uint16, 10,980 × 10,980", "in.tif")


def with_rasterio(labels: Array, transform: Any) -> None:
    import pyogrio.raw
    import rasterio.features
    import shapely

    found = list(rasterio.features.shapes(labels, transform=transform))
    geometry, ids = (
        shapely.to_wkb([shapely.geometry.shape(shape) for shape, _ in found]),
        np.array([id for _, id in found]),
    )
    pyogrio.raw.write("theirs.gpkg", geometry, [ids], ["id"], geometry_type="Polygon", crs="EPSG:32633")


def polygons(bench: Bench) -> Table:
    import rasterio

    bench.write_mosaic("in.tif", 3000)
    seconds = command("segment", "in.tif", "-n", 100_000, "-o", "labels.tif", "-o", "ours.gpkg")["seconds"]
    with rasterio.open("labels.tif") as file:
        theirs = timed(with_rasterio, file.read(1).astype("i4"), file.transform)[1]
    yield ["100,000 regions of 9 megapixels", "seconds"]
    yield ["the tree", f"{seconds['compute']:.1f}"]
    yield ["vqseg: labels, and polygons with all attributes", f"{seconds['write']:.1f}"]
    yield ["rasterio's `shapes` and pyogrio: polygons with an id", f"{theirs:.1f}"]


SUITES = [trees, criteria, hard_pictures, scale, polygons]
SLOW_SUITES = [satellite_tile]
