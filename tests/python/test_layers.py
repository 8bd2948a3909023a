"""Scenes as they are downloaded: other formats, mosaics, and layers of any kind over them."""

import functools
import http.server
import json
import os
import subprocess
import threading
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.features
import rasterio.warp
import shapely
from conftest import BINARY, cli, refusal, same_partition
from gdal_checks import NORTH_UP, noise, write
from rasterio import Affine
from scipy.spatial import cKDTree

UTM = "EPSG:32633"
LEFT, TOP = NORTH_UP.c, NORTH_UP.f


def gdal(*words):
    subprocess.run(list(map(str, words)), check=True, capture_output=True)


def read(path):
    with rasterio.open(path) as file:
        return file.read(1), file.transform


def fields(count, side, bands=4, deviation=60, seed=0):
    """Cells of one colour each, with noise, as (bands, rows, columns)."""
    rng = np.random.default_rng(seed)
    cells = cKDTree(rng.random((count, 2)) * side).query(np.indices((side, side)).reshape(2, -1).T)[1]
    values = rng.uniform(500, 3000, (count, bands))[cells] + rng.normal(0, deviation, (side * side, bands))
    return values.T.reshape(bands, side, side).clip(1).astype("u2")


def on_map(geometry):
    """From columns and rows."""
    return shapely.transform(geometry, lambda points: points * [10, -10] + [LEFT, TOP])


def layer(path, *geometries, crs="EPSG:4326", **options):
    geopandas.GeoDataFrame(geometry=list(map(on_map, geometries)), crs=UTM).to_crs(crs).to_file(path, **options)
    return path


def without_gdal(*words):
    return subprocess.run(
        [BINARY, *map(str, words), "-f"], capture_output=True, text=True, env={**os.environ, "PATH": ""}
    )


@pytest.mark.parametrize("method", [[], ["--tiled", "--tile-size", 64]])
def test_from_the_download_to_the_deliverable(method):
    scene, names = fields(60, 300), [f"T33UUP_20240601_{band}_10m.jp2" for band in ("B02", "B03", "B04", "B08")]
    classes = np.full((1, 150, 150), 4, "u1")
    classes[0, 40:50, 60:80], classes[0, 90:95, 30:40], classes[0, 70:80, 70:90] = 9, 3, 5
    for name, values, scale in [*zip(names, scene[:, None], [1] * 4), ("SCL.jp2", classes, 2)]:
        write("band.tif", values, transform=NORTH_UP @ Affine.scale(scale))
        gdal("gdal_translate", "-co", "REVERSIBLE=YES", "-co", "QUALITY=100", "band.tif", name)
    west, south, east, north = rasterio.warp.transform_bounds(
        UTM, "EPSG:4326", LEFT - 500, TOP - 3500, LEFT + 3500, TOP + 500
    )
    on_degrees = rasterio.transform.from_bounds(west, south, east, north, 120, 120)
    latitudes = (on_degrees @ (0, np.arange(120) + 0.5))[1]
    write(
        "dem.tif", np.tile((latitudes - south)[None, :, None] * 1e4, (1, 1, 120)), crs="EPSG:4326", transform=on_degrees
    )
    farm = shapely.Polygon([(30.213, 41.37), (250.71, 20.43), (280.137, 260.61), (45.39, 240.27)]) - shapely.box(
        200.2, 200.2, 210.2, 212.2
    )
    roads = [
        shapely.LineString([(0, 100.31), (150.23, 130.47), (300, 120.19)]),
        shapely.LineString([(100.37, 0), (110.41, 70.23)]),
    ]
    layer("farm.geojson", farm), layer("roads.gpkg", *roads, crs="EPSG:3857")

    options = "--preset cover -n auto --clip farm.geojson --exclude SCL.jp2=3,8,9,10 --boundaries roads.gpkg"
    outputs = "--index ndvi=4,3 --measure height=dem.tif --smooth 1 -o fields.gpkg -o labels.tif"
    summary = cli("segment", *names, *options.split(), *outputs.split(), *method)

    frame, (labels, transform) = geopandas.read_file("fields.gpkg"), read("labels.tif")
    box = np.s_[20:261, 30:281]
    assert frame.crs == UTM and transform.almost_equals(NORTH_UP @ Affine.translation(30, 20))
    assert summary["auto"]["regions"] == len(frame) == labels.max() and 45 <= len(frame) <= 85
    clouds = np.isin(classes[0], [3, 9]).repeat(2, 0).repeat(2, 1)
    inside = rasterio.features.rasterize([on_map(farm)], (300, 300), transform=NORTH_UP).astype(bool)
    assert np.array_equal(labels > 0, (inside & ~clouds)[box])

    assert frame.is_valid.all() and shapely.coverage_is_valid(frame.geometry.values)
    assert (
        frame.union_all().area == pytest.approx(frame.area.sum()) == pytest.approx(100 * (labels > 0).sum(), rel=0.01)
    )
    assert np.allclose(frame["area"], frame.area) and np.allclose(frame["perimeter"], frame.length)
    burned = rasterio.features.rasterize(zip(frame.geometry, frame["id"]), labels.shape, transform=transform)
    assert (burned == labels).mean() > 0.98
    stairs = [shapely.geometry.shape(shape) for shape, _ in rasterio.features.shapes(labels.astype("i4"), labels > 0)]
    assert shapely.get_num_coordinates(frame.geometry.values).sum() < shapely.get_num_coordinates(stairs).sum() / 2

    rows, columns = np.indices(labels.shape)
    for down, across in (0, 1), (1, 0):
        first = np.stack([columns + 30.5, rows + 20.5], axis=-1)[: labels.shape[0] - down, : labels.shape[1] - across]
        crosses = shapely.intersects(
            shapely.linestrings(np.stack([first, first + [across, down]], axis=-2).reshape(-1, 2, 2)),
            shapely.union_all(roads),
        )
        a, b = labels[: labels.shape[0] - down, : labels.shape[1] - across].ravel(), labels[down:, across:].ravel()
        assert crosses.sum() > 40 and not ((a == b) & (a > 0))[crosses].any()

    red, infrared = scene[2][box].astype(float), scene[3][box].astype(float)
    longitudes, latitudes = rasterio.warp.transform(
        UTM, "EPSG:4326", *(transform @ (columns.ravel() + 0.5, rows.ravel() + 0.5))
    )
    pixels = pd.DataFrame(
        {
            "ndvi": ((infrared - red) / (infrared + red)).ravel(),
            "B04": red.ravel(),
            "height": (np.array(latitudes) - south) * 1e4,
        }
    )
    expected = pixels[labels.ravel() > 0].groupby(labels[labels > 0]).agg(["mean", "min", "max"])
    for name, figure in expected.columns:
        assert np.allclose(frame[f"{name}_{figure}"], expected[name, figure], atol=0.5 if name == "height" else 1e-6)
    assert frame["B04_std"].equals(frame["std_3"])


@pytest.mark.parametrize("name", ["in.vrt", "in.nc", "in.zarr", "in.img", "-dash.jp2"])
def test_any_format_gives_what_the_geotiff_does(name):
    cli("segment", write("in.tif", fields(9, 40, 3).astype("i2")), "-n", 9, "-o", "expected.tif")
    options = ["-co", "REVERSIBLE=YES", "-co", "QUALITY=100"] * name.endswith("jp2") + ["-of", "Zarr"] * name.endswith(
        "zarr"
    )
    gdal("gdal_translate", *options, "in.tif", f"./{name}")
    assert cli("segment", f"./{name}", "-n", 9, "-o", "found.tif")["bands"] == 3
    assert np.array_equal(read("found.tif")[0], read("expected.tif")[0]) and read("found.tif")[1].almost_equals(
        NORTH_UP
    )
    assert "install GDAL" in without_gdal("segment", f"./{name}", "-n", 9).stderr


def test_an_address_is_read_only_within_the_clip():
    write(
        "big.tif",
        noise()[:1, :1, :1] + np.random.default_rng(0).integers(0, 200, (1, 2048, 2048), "u1"),
        driver="COG",
        blocksize=256,
    )
    sent = []

    class Ranges(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/big.tif":
                return self.send_error(404)
            data = Path("big.tif").read_bytes()
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            sent.append(len(part := data[first : last + 1]))
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(data)}")
            self.send_header("Content-Length", str(len(part)))
            self.end_headers()
            self.wfile.write(part)

        def log_message(self, *_):
            pass

    clip = ["--clip", layer("farm.geojson", shapely.box(300, 310, 400, 380), crs=UTM), "-n", 5]
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Ranges, directory=".")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        cli("segment", f"{address}/big.tif", *clip, "-o", "remote.tif")
        assert "404" in refusal("segment", f"{address}/absent.tif", "-n", 5)
        server.shutdown()
    assert without_gdal("segment", "big.tif", *clip, "-o", "local.tif").returncode == 0
    assert np.array_equal(read("remote.tif")[0], read("local.tif")[0]) and read("remote.tif")[0].shape == (70, 100)
    assert 0 < sum(sent) < Path("big.tif").stat().st_size / 10


@pytest.mark.parametrize("method", [[], ["--tiled", "--tile-size", 32]])
def test_files_side_by_side_are_one_scene(method):
    scene = fields(12, 100, 2)
    scene[:, 60:, 55:] = 0
    cli("segment", write("whole.tif", scene, nodata=0), "-n", 12, *method, "-o", "expected.tif")
    names = []
    # They overlap, and the later one has a collar of nodata there.
    for rows, columns in [np.s_[60:100, 0:55], np.s_[0:60, 50:100], np.s_[0:60, 0:55]]:
        part = scene[:, rows, columns].copy()
        part[:, :, 52:] *= bool(rows.start or columns.start)
        place = NORTH_UP @ Affine.translation(columns.start, rows.start)
        names += [
            write(f"{rows.start}_{columns.start}_{band}.tif", part[band : band + 1], transform=place, nodata=0)
            for band in (0, 1)
        ]
    assert "one mosaic of 100 x 100" in without_gdal("segment", *names, "-n", 12, *method, "-o", "found.tif").stderr
    assert np.array_equal(read("found.tif")[0], read("expected.tif")[0]) and read("found.tif")[1] == NORTH_UP
    assert "numbers of bands" in refusal("segment", *names[1:], "-n", 12)
    shifted = write("shifted.tif", scene, transform=NORTH_UP @ Affine.translation(100.5, 0))
    assert "part of a pixel" in refusal("segment", "whole.tif", shifted, "-n", 12)


def test_polygons_hold_the_pixels_that_gdal_burns():
    rng = np.random.default_rng(0)
    write("in.tif", np.ones((1, 150, 130), "u1"))
    shapes = [shapely.MultiPoint(rng.uniform(-20, 60, (6, 2)) + rng.uniform(0, 100, 2)).convex_hull for _ in range(12)]
    shapes = [shape - shape.centroid.buffer(4.1) for shape in shapes]
    path = layer("shapes.shp", *shapes, crs=UTM)
    burned = rasterio.features.rasterize(zip(map(on_map, shapes), range(1, 13)), (150, 130), transform=NORTH_UP)
    for option, kept in ("--mask", burned > 0), ("--exclude", burned == 0):
        cli("segment", "in.tif", option, path, "-n", 1, "-o", "out.tif")
        assert np.array_equal(read("out.tif")[0] > 0, kept)
    cli("segment", "in.tif", "--initial", path, "--mask", path, "-n", 1000, "-o", "out.tif")
    cli(
        "segment",
        "in.tif",
        "--initial",
        write("burned.tif", burned[None]),
        "--mask",
        path,
        "-n",
        1000,
        "-o",
        "same.tif",
    )
    assert np.array_equal(read("out.tif")[0], read("same.tif")[0])
    cli("segment", "in.tif", "--boundaries", path, "-n", 1, "-o", "out.tif")
    for shape in shapes:
        inside = rasterio.features.rasterize([on_map(shape)], (150, 130), transform=NORTH_UP) > 0
        assert not set(read("out.tif")[0][inside]) & set(read("out.tif")[0][~inside])


def test_each_point_gets_a_region_and_layers_are_named():
    write("in.tif", fields(30, 80))
    points = shapely.points([(10.5, 10.5), (70.2, 12.1), (40.9, 60.3), (500, 500)])
    layer("all.gpkg", *points, layer="points"), layer("all.gpkg", shapely.box(0, 0, 9, 9), layer="boxes")
    assert "all.gpkg|layername=" in refusal("segment", "in.tif", "--seeds", "all.gpkg")
    summary = cli("segment", "in.tif", "--seeds", "all.gpkg|layername=points", "-o", "out.geojson")
    frame = geopandas.read_file("out.geojson").sort_values("seed")
    assert frame["seed"].tolist() == [1, 2, 3] and shapely.contains(frame.geometry.values, on_map(points[:3])).all()
    assert "does not reach 1 of its 4" in summary["notices"][0]
    assert "outside the scene" in refusal(
        "segment", "in.tif", "-n", 3, "--clip", layer("far.geojson", shapely.box(900, 0, 990, 9))
    )
    assert "no polygons" in refusal("segment", "in.tif", "-n", 3, "--clip", "all.gpkg|layername=points")


@pytest.mark.parametrize("name", ["out.shp", "out.fgb"])
def test_gdal_writes_the_other_formats(name):
    write("in.tif", fields(9, 40))
    cli("segment", "in.tif", "-n", "9,3", "--smooth", 1, "-o", name, "-o", "out.geojson")
    found, expected = (
        geopandas.read_file(each).sort_values(["level", "id"], ignore_index=True) for each in (name, "out.geojson")
    )
    assert found.crs == UTM and found.geom_equals(expected).all() and np.allclose(found["mean_4"], expected["mean_4"])
    assert "already exists" in refusal("segment", "in.tif", "-n", 2, "-o", name)
    np.save("plain.npy", np.eye(4))
    cli("segment", "plain.npy", "-n", 2, "-o", name)
    assert geopandas.read_file(name).crs is None and not list(Path().glob(".vqseg*"))


def test_a_shapefile_keeps_the_figure_in_each_long_name():
    write("in.tif", np.array([[[1, 1, 5, 5]]], "u1"))
    write("low.tif", np.array([[[10, 20, 30, 50]]], "u1"))
    write("high.tif", np.array([[[100, 120, 130, 150]]], "u1"))
    measures = ["--measure", "elevation=low.tif", "--measure", "Elevator=high.tif"]
    cli("segment", "in.tif", "-n", "2,1", *measures, "-o", "out.shp")
    first = geopandas.read_file("out.shp").iloc[0]
    assert first[["eleva_mean", "elevat_std", "elevat_min", "elevat_max"]].tolist() == [15, 5, 10, 20]
    assert first[["Elev2_mean", "Eleva2_std", "Eleva2_min", "Eleva2_max"]].tolist() == [110, 10, 100, 120]


def test_names_stay_text_and_missing_measures_remove_no_pixel():
    with rasterio.open(write("in.tif", np.repeat([[[1] * 3 + [5] * 3]], 3, axis=0).astype("u1")), "r+") as file:
        file.descriptions = ['=1+1,"x"', "red", "RED"]
    with rasterio.open(write("dem.tif", np.array([[[10, 0, 30]]], "u1"), nodata=0), "r+") as file:
        file.scales, file.offsets = [0.5], [100]
    cli("segment", "in.tif", "-n", 2, "--measure", "h=dem.tif", "-o", "out.csv")
    table = pd.read_csv("out.csv")
    assert list(table.columns[-8:]) == [
        f"{name}_{figure}" for name in ("h", "band_1_1__x") for figure in ("mean", "std", "min", "max")
    ]
    assert table["pixels"].tolist() == [3, 3] and table.loc[0, ["h_mean", "h_std"]].tolist() == [110, 5]
    assert np.isnan(table["h_mean"][1])
    assert "letters, digits" in refusal("segment", "in.tif", "-n", 2, "--index", "a,b=1,2")
    assert "from 1 to 3" in refusal("segment", "in.tif", "-n", 2, "--index", "a=1,4")


@pytest.mark.parametrize(
    ("count", "side", "bands", "deviation"), [(30, 200, 4, 300), (150, 300, 3, 150), (1000, 500, 4, 200)]
)
@pytest.mark.parametrize("options", [[], ["--preset", "cover"], ["--preset", "cover", "--tiled"]])
def test_the_chosen_count_is_near_the_true_one(count, side, bands, deviation, options):
    summary = cli("segment", write("in.tif", fields(count, side, bands, deviation)), "-n", "auto", *options)
    assert summary["levels"][0]["regions"] == pytest.approx(count, rel=0.25)


def test_a_mean_size_counts_valid_pixels():
    scene = fields(30, 100)
    scene[:, :40] = 0
    for options in [], ["--tiled"]:
        levels = cli("segment", write("in.tif", scene, nodata=0), "--mean-size", "100,600", *options)["levels"]
        assert [level["regions"] for level in levels] == [60, 10]


def test_a_layer_on_any_grid_lies_in_its_place():
    write("in.tif", fields(5, 60))
    mask = np.zeros((1, 40, 40), "u1")
    mask[0, 10:30, 5:25] = 1
    expected = np.zeros((60, 60), bool)
    expected[14:54, 4:44] = True
    write("coarse.tif", mask, transform=NORTH_UP @ Affine.translation(-6, -6) @ Affine.scale(2))
    write(
        "fine.tif", mask.repeat(4, 1).repeat(4, 2), transform=NORTH_UP @ Affine.translation(-6, -6) @ Affine.scale(0.5)
    )
    for name in "coarse.tif", "fine.tif":
        cli("segment", "in.tif", "--mask", name, "-n", 1, "-o", "out.tif")
        assert same_partition(read("out.tif")[0], expected)
    Path("bare.geojson").write_text(json.dumps(on_map(shapely.box(4, 14, 44, 54)).__geo_interface__))
    assert without_gdal("segment", "in.tif", "--mask", "bare.geojson", "-n", 1, "-o", "out.tif").returncode == 0
    assert same_partition(read("out.tif")[0], expected)


def test_a_mosaics_bands_are_matched_by_their_names():
    values = noise(2)
    east = NORTH_UP @ Affine.translation(28, 0)
    for band in 0, 1:
        write(f"west_B{band}.tif", values[band : band + 1, :, :28])
        write(f"east_B{band}.tif", values[band : band + 1, :, 28:], transform=east)
    whole = cli("segment", write("whole.tif", values), "-n", 9)["levels"]
    assert cli("segment", "west_B0.tif", "west_B1.tif", "east_B1.tif", "east_B0.tif", "-n", 9)["levels"] == whole
    write("scaled.tif", values[:1, :, 28:] / np.float32(120), transform=east)
    assert "whole numbers" in refusal("segment", "west_B0.tif", "scaled.tif", "-n", 9)


def test_reflectances_that_cancel_have_no_index():
    steps = np.arange(1, 101)
    stored = np.array([[1000 + steps, np.full(100, 4000)], [1000 - steps, np.full(100, 2000)]], np.uint16)
    with rasterio.open(write("in.tif", stored), "r+") as file:
        file.scales, file.offsets = (1e-4,) * 2, (-0.1,) * 2
    cli("segment", "in.tif", "-n", 1, "--index", "ndvi=1,2", "-o", "out.csv")
    assert pd.read_csv("out.csv")[["ndvi_min", "ndvi_max"]].values[0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("job", [["segment", "-n", 9], ["train", "-k", 2]])
def test_parts_whose_bands_mean_something_else_are_refused(job):
    def part(name, column, bands=("red", "blue"), offset=0):
        with rasterio.open(write(name, noise(2), transform=NORTH_UP @ Affine.translation(column, 0)), "r+") as file:
            file.descriptions, file.offsets = bands, (offset, offset)
        return name

    west = part("west.tif", 0)
    cli(*job, west, part("east.tif", 56))
    assert 'the band "blue" in place of "red"' in refusal(*job, west, part("east.tif", 56, ("blue", "red")))
    assert "another scale or offset" in refusal(*job, west, part("east.tif", 56, offset=-0.1))
