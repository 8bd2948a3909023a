"""The same options give the same bytes through the command, the job crate and Python, with any kind of array."""

import json
import subprocess
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import tifffile
import vqseg
from conftest import BINARY, SAMPLES, cli

CASES = [
    {},
    {"criterion": "mumford-shah", "min_size": 9, "refine": True, "boundaries": True},
    {"criterion": "baatz", "shape": 0.4, "band_weights": "standardize", "mask": True},
    {"criterion": "speckle", "connectivity": 8, "nodata": 60, "initial": True},
    {"volume": True, "spacing": [2, 1, 1], "criterion": "mumford-shah", "refine": True, "tolerance": 1},
]


@pytest.mark.parametrize("tiling", [{}, {"tiled": True, "tile_size": 32}], ids=["exact", "tiled"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(case) or "defaults")
def test_segment(case, tiling):
    image = tifffile.imread(SAMPLES / ("nuclei.tif" if case.get("volume") else "landsat.tif"))
    image = image[:40, :50, :45] if case.get("volume") else np.moveaxis(image, np.argmin(image.shape), -1)[:90, :110]
    y, x = np.indices(image.shape[:2])
    rasters = {"mask": abs(x - y) > 2, "initial": x // 3 + y // 2 * 99, "boundaries": (x + y) // 50}
    rasters = {name: raster for name, raster in rasters.items() if name in case}
    for name, array in (rasters | {"image": image}).items():
        np.save(name, array.astype("u2"))
    options = case | tiling | {name: f"{name}.npy" for name in rasters}
    endings = ["npy", "csv"] + ([] if case.get("volume") else ["gpkg", "geojson", "png"])

    def outputs(way):
        single = {"classes": 4, "means": f"{way}-means.tif", "class_map": f"{way}-classes.npy"}
        return [f"{way}.{ending}" for ending in endings], single | {"save_tree": f"{way}-tree.npz"}

    def written(way):
        files, single = outputs(way)
        return [Path(name).read_bytes() for name in [*files, single["means"], single["class_map"]]]

    files, single = outputs("command")
    words = [word for name in files for word in ("-o", name)]
    for name, value in (options | single).items():
        words += [f"--{name.replace('_', '-')}"] + [",".join(map(str, np.ravel(value)))] * (value is not True)
    cli("segment", "image.npy", "-n", "90,20", *words)
    expected = np.load("command.npy")

    files, single = outputs("crate")
    request = options | single | {"cuts": [{"count": 90}, {"count": 20}]}
    request |= {"inputs": ["image.npy"], "outputs": files}
    subprocess.run([BINARY.parent / "examples/segment_from_json", json.dumps(request)], check=True, capture_output=True)
    assert written("crate") == written("command")

    ways = {"path": ("image.npy", options), "array": (image, options | rasters)}
    if tiling:
        ways["dask"] = (
            da.from_array(image, chunks=25),
            options | {name: da.from_array(rasters[name]) for name in rasters},
        )
    for way, (source, given) in ways.items():
        np.testing.assert_array_equal(np.asarray(vqseg.segment(source, [90, 20], **given)), expected)
        files, single = outputs(way)
        vqseg.segment(source, [90, 20], output=files, **single, **given)
        assert written(way) == written("command"), way
        of_picture = {
            name: value for name, value in (options | rasters).items() if name in ("mask", "nodata", "boundaries")
        }
        tree = vqseg.Tree.load(single["save_tree"], image, **of_picture)
        assert case.get("refine") or (tree.cut([90, 20]) == expected).all()


def test_polygons_are_those_of_the_geopackage():
    import geopandas
    import rioxarray

    cli("segment", SAMPLES / "landsat.tif", "-n", 80, "--connectivity", 8, "--classes", 3, "-o", "out.gpkg")
    expected = geopandas.read_file("out.gpkg").drop(columns="parent")
    scene = rioxarray.open_rasterio(SAMPLES / "landsat.tif")
    frames = [vqseg.polygons(source, 80, connectivity=8, classes=3) for source in (SAMPLES / "landsat.tif", scene)]
    for frame in [*frames, vqseg.merge_tree(scene, connectivity=8).polygons(80, classes=3)]:
        assert frame.crs == expected.crs and frame.geom_equals_exact(expected.geometry, 1e-6).all()
        columns = expected.columns.drop("geometry")
        np.testing.assert_allclose(frame[columns], expected[columns], rtol=1e-9)
    nested = vqseg.polygons(scene, [80, 9])
    assert nested.groupby("level").size().tolist() == [80, 9] and nested.parent.isna().sum() == 9


@pytest.mark.parametrize("dither", [False, True])
def test_palette(cat, dither):
    from PIL import Image

    cli("palette", SAMPLES / "cat.png", "-k", 20, "-o", "out.png", *["--dither"] * dither)
    colors, indices = vqseg.palette(cat, 20, dither=dither)
    np.testing.assert_array_equal(colors[indices], Image.open("out.png").convert("RGB"))


def test_train_and_assign(cat):
    vectors = cat.reshape(-1, 3)
    np.save("vectors.npy", vectors)
    cli("train", "vectors.npy", "-k", 30, "--seed", 5, "-o", "book.npy", "--labels", "labels.npy")
    model = vqseg.KMeans(30, random_state=5).fit(vectors)
    np.testing.assert_array_equal(model.cluster_centers_, np.load("book.npy"))
    book = vqseg.Codebook(np.load("book.npy"))
    np.testing.assert_array_equal(book.assign(vectors), np.load("labels.npy"))
    np.testing.assert_array_equal(book.assign(vectors[:3]), np.load("labels.npy")[:3])
