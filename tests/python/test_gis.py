"""Our rasters and polygons, as rasterio, pyogrio and shapely read them."""

import contextlib
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio.raw
import pytest
import rasterio
import rasterio.features
import rasterio.warp
import tifffile
from conftest import DATA, SAMPLES, cli, refusal
from gdal_checks import NORTH_UP, assert_same_crs, check, noise, validate_geopackages, write
from PIL import Image
from rasterio import Affine
from rasterio.control import GroundControlPoint


@pytest.mark.parametrize(
    "options", [[], ["--connectivity", 8], ["--refine", "--min-size", 20], ["--tiled", "--refine"]]
)
def test_the_landsat_sample(options):
    check([SAMPLES / "landsat.tif"], *options)
    validate_geopackages("out.gpkg")


@pytest.mark.parametrize(
    ("dtype", "profile"),
    [
        ("uint8", {"compress": "lzw", "predictor": 2}),
        ("int8", {"compress": "packbits"}),
        ("uint16", {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "zstd", "interleave": "band"}),
        ("int16", {"bigtiff": "yes", "nodata": 7}),
        ("uint32", {"endianness": "big"}),
        ("int64", {"compress": "deflate"}),
        ("float32", {"compress": "lerc"}),
        ("float64", {"compress": "deflate", "predictor": 3}),
        ("uint8", {"transform": Affine(8, 3, 500_000, 2, -9, 4_000_000)}),
        ("uint8", {"transform": Affine(10, 0, 500_000, 0, 10, 4_000_000)}),
        ("uint8", {"crs": "EPSG:4326", "transform": Affine(1e-4, 0, 11, 0, -1e-4, 48)}),
        ("uint8", {"crs": None, "transform": None}),
    ],
)
def test_storage_and_transforms(dtype, profile):
    check([write("in.tif", noise(dtype=dtype), **profile)])


@pytest.mark.parametrize(
    "definition",
    [
        "+proj=tmerc +lat_0=10 +lon_0=173 +k=0.9996 +x_0=1600000 +y_0=1000 +ellps=GRS80",
        "+proj=utm +zone=52 +south +ellps=WGS84",
        "+proj=lcc +lat_0=20 +lon_0=-79 +lat_1=34 +lat_2=36 +x_0=609601 +datum=NAD83 +units=us-ft",
        "+proj=aea +lat_0=23 +lon_0=-91 +lat_1=29.5 +lat_2=45.5 +datum=WGS84",
        "+proj=laea +lat_0=51 +lon_0=11 +x_0=4321000 +y_0=3210000 +ellps=GRS80",
        "+proj=sinu +lon_0=0 +R=6371007.181",
        "+proj=stere +lat_0=-90 +lat_ts=-70 +lon_0=12 +datum=WGS84",
        "+proj=merc +lon_0=100 +lat_ts=-41 +datum=WGS84",
        "+proj=moll +lon_0=5 +datum=WGS84",
    ],
)
def test_a_crs_without_a_code_is_kept(definition):
    assert check([write("in.tif", noise(), crs=definition)])["notices"][0].startswith("out.geojson: its coordinates")


def test_pixel_is_point_and_control_points():
    with rasterio.open(write("point.tif", noise()), "r+") as file:
        file.update_tags(AREA_OR_POINT="Point")
    check(["point.tif"])
    points = [GroundControlPoint(row, column, 10 + column, 50 - row) for row, column in [(0, 0), (9, 0), (0, 9)]]
    assert "control points" in check([write("gcp.tif", noise(), transform=None, gcps=points)])["notices"][0]


def test_every_way_to_mark_missing_pixels():
    floats = noise(2, dtype="float32")
    floats[0, :5], floats[1, 9, 9] = -3.4e38, np.nan
    assert check([write("float.tif", floats, nodata=-3.4e38)])["pixels"] == 35 * 56 - 1

    four = noise(4)
    four[3], four[3, :, :6] = 255, 0
    assert check([write("alpha.tif", four, photometric="RGB", alpha="YES")])["pixels"] == 40 * 50
    assert check([write("infrared.tif", four, photometric="RGB", alpha="UNSPECIFIED")])["bands"] == 4

    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.open(write("mask.tif", noise()), "r+") as file:
        file.write_mask(four[3] > 0)
        file.build_overviews([2])
    assert check(["mask.tif"])["pixels"] == 40 * 50

    holed = noise(1, 32, 32)
    holed[:, :16, 16:] = 200
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True, "nodata": 200}
    assert check([write("sparse.tif", holed, **tiles)])["pixels"] == 3 * 256
    assert "no valid pixel" in refusal("segment", write("none.tif", noise() * 0, nodata=0), "-n", 5)


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326", "+proj=laea +lat_0=51 +lon_0=11 +ellps=GRS80"])
def test_files_beside_the_raster(crs):
    transform = Affine(0.5, 0, 11, 0, -0.25, 48)
    write("plain.tif", noise(), crs=crs, transform=transform, nodata=7, profile="BASELINE")
    assert Path("plain.tif.aux.xml").exists() and cli("segment", "plain.tif", "-n", 5, "-o", "out.tif")["pixels"] < 2240
    with rasterio.open("out.tif") as out:
        assert out.transform == transform
        assert_same_crs(out.crs, crs, (12, 47))

    write("world.tif", noise(), crs=None, transform=None)
    Path("world.tfw").write_text("10\r\n0\r\n0\r\n-10\r\n505\r\n995\r\n")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open("world.tif", "r+") as file:
        file.write_mask(np.indices(file.shape)[0] >= 10)
    assert Path("world.tif.msk").exists() and check(["world.tif"])["pixels"] == 30 * 56


def test_premultiplied_colours_and_huge_labels():
    tifffile.imwrite("in.tif", np.full((4, 4, 4), [128, 0, 0, 128], "u1"), photometric="rgb", extrasamples=[1])
    cli("palette", "in.tif", "-o", "out.png")
    assert Image.open("out.png").convert("RGBA").getpixel((0, 0)) == (255, 0, 0, 128)
    np.save("cells.npy", 2**60 + np.eye(4, dtype="i8"))
    assert "2^53" in refusal("segment", "in.tif", "-n", 1, "--boundaries", "cells.npy")


def test_only_used_bands_make_a_pixel_missing():
    values = noise()
    values[2, :10] = 0
    write("in.tif", values, nodata=0)
    assert [cli("segment", "in.tif", "-n", 5, "--bands", bands)["pixels"] for bands in ("2,1", "3")] == [2240, 1680]


def test_one_file_a_band():
    check([write("a.tif", noise(1), nodata=5), write("b.tif", -noise(1, dtype="int16"), nodata=-7)])
    coarse = noise(1, 20, 28, "uint16")
    write("20m.tif", coarse, transform=NORTH_UP @ Affine.scale(2))
    write("10m.tif", coarse.repeat(2, 1).repeat(2, 2))
    for name in "10m", "20m":
        cli("segment", f"{name}.tif", "a.tif", "-n", 9, "-o", f"{name}.npy", "-o", f"{name}.csv")
    np.testing.assert_array_equal(np.load("10m.npy"), np.load("20m.npy"))
    assert Path("10m.csv").read_text() == Path("20m.csv").read_text().replace("band_20m", "band_10m")

    for profile in {"transform": NORTH_UP @ Affine.translation(1, 0)}, {"crs": "EPSG:32634"}:
        message = refusal("segment", "a.tif", write("other.tif", noise(1), **profile), "-n", 9)
        assert message.count("56 x 40 pixels") == 2


def test_class_rasters_lie_over_the_input():
    values = noise()
    values[:, :4] = 0
    write("in.tif", values, nodata=0)
    cli("train", "in.tif", "-k", 4, "-o", "codebook.csv", "--labels", "trained.tif")
    cli("assign", "in.tif", "--codebook", "codebook.csv", "-o", "assigned.tif")
    cli("segment", "in.tif", "-n", 50, "--classes", 4, "--class-map", "regions.tif", "-o", "out.csv", "-o", "out.npy")
    rasters = []
    for name in "trained.tif", "assigned.tif", "regions.tif":
        with rasterio.open(name) as file:
            assert (file.transform, file.crs) == (NORTH_UP, "EPSG:32633")
            rasters.append(file.read(1))
            assert not rasters[-1][:4].any() and set(rasters[-1][4:].ravel()) == {1, 2, 3, 4}
    np.testing.assert_array_equal(rasters[0], rasters[1])
    np.testing.assert_array_equal(
        rasters[2][4:], pd.read_csv("out.csv")["class"].to_numpy()[np.load("out.npy")[4:] - 1]
    )


def test_doubtful_bands_are_named():
    summary = cli("segment", write("four.tif", noise(4)), "-n", 5)
    assert summary["bands"] == 4 and "band 4 is tagged as alpha" in summary["notices"][0]
    summary = cli("segment", write("photo.tif", noise(4), crs=None, transform=None), "-n", 5)
    assert summary["bands"] == 3 and "--alpha=no" in summary["notices"][0]
    assert cli("segment", "photo.tif", "--bands", "1-4", "-n", 5)["bands"] == 4
    np.save("first.npy", noise(6))
    assert "bands must be the last axis" in refusal("segment", "first.npy", "-n", 5)
    assert cli("segment", "first.npy", "--bands", "1-56", "-n", 5)["bands"] == 56
    Image.open(SAMPLES / "cat.png").convert("LAB").save("lab.tif")
    assert "CIELAB" in refusal("palette", "lab.tif", "-o", "out.png")
    check([write("lzma.tif", noise(), compress="lzma")])


def test_training_on_one_file_a_band():
    files = [write(f"{band}.tif", values[None]) for band, values in enumerate(noise())]
    assert "--combine" in refusal("train", *files, "-k", 4)
    assert cli("train", *files, "-k", 4, "--combine", "vectors")["dimensions"] == 1
    cli("train", *files, "-k", 4, "--combine", "bands", "--labels", "parts.tif")
    cli("train", write("whole.tif", noise()), "-k", 4, "--labels", "labels.tif")
    assert Path("parts.tif").read_bytes() == Path("labels.tif").read_bytes()


def test_a_replaced_raster_loses_its_old_overviews():
    cli("segment", write("in.tif", noise()), "-n", 500, "-o", "out.tif")
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open("out.tif", "r+") as file:
        file.build_overviews([2])
    assert Path("out.tif.ovr").exists()
    cli("segment", "in.tif", "-n", 5, "-o", "out.tif", "--classes", 3, "--class-map", "classes.png")
    with rasterio.open("out.tif") as file:
        assert file.read(1, out_shape=(20, 28)).max() <= 5
    assert len(Image.open("classes.png").getcolors()) == 3


def test_a_geopackage_that_is_open_elsewhere_is_replaced_whole():
    cli("segment", write("in.tif", noise()), "-n", 500, "-o", "out.gpkg")
    with contextlib.closing(sqlite3.connect("out.gpkg")) as editor:
        editor.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes AS SELECT * FROM level_1")
        assert Path("out.gpkg-wal").stat().st_size > 0
        cli("segment", "in.tif", "-n", 7, "-o", "out.gpkg")
        with contextlib.closing(sqlite3.connect("out.gpkg")) as reader:
            assert reader.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert pyogrio.list_layers("out.gpkg")[:, 0].tolist() == ["level_1"]
    assert pyogrio.read_info("out.gpkg")["features"] == 7


def test_means_keep_the_scale_and_labels_do_not():
    with rasterio.open(write("in.tif", noise(2)), "r+") as file:
        file.scales, file.offsets = (1e-4, 2), (-0.1, 0)
    cli("segment", "in.tif", "--bands", "2,1", "-n", 5, "--means", "means.tif", "-o", "out.tif")
    with rasterio.open("means.tif") as means, rasterio.open("out.tif") as out:
        assert (means.scales, means.offsets, out.scales) == ((2, 1e-4), (0, -0.1), (1,))
    cli("segment", "in.tif", "--volume", "-n", 5, "-o", "out.tif")
    with rasterio.open("out.tif") as out:
        assert (out.crs, out.transform) == ("EPSG:32633", NORTH_UP)


REFUSED = {"all-nodata.tif": "no valid pixel", "seq-1c-8b-multipage-adeefdcc.tiff": "--volume"}
REAL = [path for folder in ("scenes", "formats") for path in sorted((DATA / folder).iterdir())] if DATA else []


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.name)
def test_real_files(path):
    paths = sorted(path.glob("*.[tT][iI][fF]")) if path.is_dir() else [path]
    if path.name in REFUSED:
        assert REFUSED[path.name] in refusal("segment", path, "-n", 5)
    elif paths and paths[0].suffix.lower() in (".tif", ".tiff"):
        check(paths)
    else:
        assert cli("segment", *(paths or sorted(path.glob("*corrected.npy"))), "-n", 2)["levels"][0]["regions"] > 1
