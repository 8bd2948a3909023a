"""A sweep of georeferencing: our polygons lie where GDAL puts the raster, or have no CRS and a notice that says why."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import rasterio.warp
import shapely
import tifffile
from conftest import cli, refusal
from gdal_checks import NORTH_UP, noise, validate_geopackages, write
from PIL import Image
from rasterio import Affine
from rasterio.crs import CRS

A_CENTIMETRE = 1e-7  # in degrees
CODES = [4326, 4269, 4807, 4277, 32633, 32733, 26915, 31467, 2263, 27700, 3857, 3035, 2154, 27572, 31287, 31281, 28992]
CODES += [2056, 21781, 3413, 5070, 2193, 5514, 25832, 3006, 2180, 7855, 6933, 8857, 22275, 2277, 20790, 9822]
PROJECTIONS = [
    "tmerc +lat_0=4 +lon_0=28 +k=0.9996 +x_0=1000 +y_0=-50000",
    "utm +zone=15",
    "utm +zone=52 +south",
    "lcc +lat_0=20 +lon_0=9 +lat_1=34 +lat_2=36 +x_0=609601",
    "lcc +lat_0=46 +lon_0=2 +lat_1=46 +k_0=0.9998 +x_0=600000",
    "aea +lat_0=23 +lon_0=11 +lat_1=29.5 +lat_2=45.5",
    "laea +lat_0=51 +lon_0=11 +x_0=4321",
    "stere +lat_0=90 +lat_ts=70 +lon_0=-45",
    "stere +lat_0=-90 +k=0.994 +lon_0=10 +x_0=2000",
    "sterea +lat_0=52 +lon_0=5 +k=0.9999 +x_0=155000",
    "merc +lon_0=100 +k=0.997",
    "merc +lon_0=100 +lat_ts=-41",
    "sinu +lon_0=3",
    "cass +lat_0=10 +lon_0=-61",
    "eqc +lat_ts=30 +lon_0=8",
    "omerc +lat_0=4 +lonc=102 +alpha=323 +k=0.99984 +gamma=323.1",
    "robin +lon_0=12",
    "longlat",
]
BODIES = [
    "+datum=WGS84",
    "+ellps=bessel +pm=ferro",
    "+ellps=clrk66 +units=us-ft",
    "+ellps=intl +towgs84=-87,-98,-121 +units=km",
    "+a=6378249.2 +b=6356515 +pm=paris +units=ft",
    "+R=6371007",
]


def crs_of(path):
    """As stored. pyogrio would name any transverse Mercator with UTM's numbers as UTM, whatever its unit."""
    if path.endswith(".geojson"):
        return json.loads(Path(path).read_text())["crs"]["properties"]["name"]
    with contextlib.closing(sqlite3.connect(path)) as file:
        query = "SELECT organization, srs_id, definition FROM gpkg_spatial_ref_sys JOIN gpkg_contents USING (srs_id)"
        organization, code, definition = file.execute(query).fetchone()
    return f"EPSG:{code}" if organization == "EPSG" else definition


def check_place(path, may_be_lost=False):
    """Returns the notices."""
    notices = cli("segment", path, "-n", 1, "-o", "out.gpkg", "-o", "out.geojson", "-o", "out.tif")["notices"]
    with rasterio.open(path) as source, rasterio.open("out.tif") as out:
        corners = np.transpose([source.transform @ (x, y) for x in (0, source.width) for y in (0, source.height)])
        crs = source.crs
        assert out.transform.almost_equals(source.transform) and out.shape == source.shape
    for name in "out.gpkg", "out.geojson":
        meta, _, geometry, _ = pyogrio.raw.read(name)
        ours = np.unique(shapely.get_coordinates(shapely.from_wkb(geometry)), axis=0).T
        np.testing.assert_allclose(ours, np.unique(corners.T, axis=0).T, rtol=1e-12, atol=1e-9)
        if not crs or any("cannot be kept, because" in notice for notice in notices):
            assert may_be_lost or not crs, notices
            assert meta["crs"] is None or "Undefined" in meta["crs"]
        else:
            found, expected = (rasterio.warp.transform(each, "EPSG:4326", *corners) for each in (crs_of(name), crs))
            np.testing.assert_allclose(found, expected, atol=A_CENTIMETRE, rtol=0)
    return notices


def near_the_middle(crs):
    """A transform that puts the raster where the system is used."""
    import pyproj

    area = pyproj.CRS(crs).area_of_use
    if area is None:
        return Affine(1e-3, 0, 30, 0, -1e-3, 40) if "longlat" in crs else Affine(0.5, 0, 900, 0, -0.5, 700)
    (x,), (y,) = rasterio.warp.transform(
        "EPSG:4326", crs, [(area.west + area.east) / 2], [(area.south + area.north) / 2]
    )
    return Affine(1e-3, 0, x, 0, -1e-3, y)


def test_codes():
    for code in CODES:
        crs = f"EPSG:{code}"
        check_place(write(f"{code}.tif", noise(1), crs=crs, transform=near_the_middle(crs)))
        shutil.copy("out.gpkg", f"{code}.gpkg")
    validate_geopackages(*(f"{code}.gpkg" for code in CODES))


@pytest.mark.parametrize("projection", PROJECTIONS)
def test_custom_projections_prime_meridians_and_units(projection):
    for index, body in enumerate(BODIES):
        if not (projection.startswith("utm") and "+R" in body):
            crs = f"+proj={projection} {body}"
            path = write("in.tif", noise(1), crs=crs, transform=near_the_middle(crs))
            check_place(path, may_be_lost=index > 0 or projection.startswith("omerc"))
            shutil.copy("out.gpkg", f"{index}.gpkg")
    validate_geopackages(*Path().glob("?.gpkg"))


OVERRIDES = [{}, {3076: 9001}, {3076: 9002}, {3076: 9003}, {2048: 4267}, {2050: 6267}, {2056: 7004}, {2051: 8903}]
OVERRIDES += [{2054: 9105}, {3074: 16010}, {3075: 1, 3080: 20.0}, {3082: 1234.0}, {2057: 6370000.0}, {1025: 2}]


@pytest.mark.parametrize("base", [{1024: 1, 3072: code} for code in (2263, 32633, 27572)] + [{1024: 2, 2048: 4326}])
def test_codes_with_overriding_keys(base):
    for override in OVERRIDES:
        keys, doubles, entries = {1025: 1} | base | override, [], []
        for key, value in sorted(keys.items()):
            entries += [key, 34736, 1, len(doubles)] if isinstance(value, float) else [key, 0, 1, value]
            doubles += [value] * isinstance(value, float)
        origin, size = ((10, 40), 1e-3) if base[1024] == 2 else ((600_000, 200_000), 10)
        tags = [(33550, "d", 3, (size, size, 0)), (33922, "d", 6, (0, 0, 0, *origin, 0))]
        tags += [(34735, "H", len(entries) + 4, (1, 1, 0, len(keys), *entries))]
        tags += [(34736, "d", len(doubles), doubles)] * bool(doubles)
        tifffile.imwrite("in.tif", noise(1)[0], extratags=tags)
        check_place("in.tif", may_be_lost=bool(override.keys() - {1025}))


WORLD = ["0.5", "0.01", "0.02", "-0.5", "500000.25", "4000000.75"]


@pytest.mark.parametrize(
    "name", ["a.png|a.pgw", "a.jpg|a.jgw", "a.tif|a.tfw", "a.tif|a.TFW", "a.png|a.wld", "a.jpeg|a.jpegw"]
)
@pytest.mark.parametrize("text", ["\n".join(WORLD), "\r\n\r\n ".join(WORLD), "\n".join([*WORLD, "made by hand"])])
def test_world_files(name, text):
    picture, world = name.split("|")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(noise(1)[0]).save(picture, **({} if picture == "a.tif" else {"exif": exif}))
    Path(world).write_text(text, newline="")
    check_place(picture)
    with rasterio.open("out.tif") as out:
        assert out.transform.a == 0.5


def test_what_is_beside_a_file_and_cannot_be_used_gets_a_notice():
    Image.fromarray(noise(1)[0]).save("a.png")
    for name, text in ("a.pgw", "0.5\n0\n0\n"), ("a.png.aux.xml", "<PAMDataset><SRS>"):
        Path(name).write_text(text)
        assert any(name in notice for notice in cli("segment", "a.png", "-n", 1)["notices"])
        Path(name).unlink()


@pytest.mark.parametrize(
    "crs", ["EPSG:2263", "EPSG:4807", "EPSG:31467", *(f"+proj={PROJECTIONS[0]} {body}" for body in BODIES)]
)
def test_aux_xml(crs):
    write("a.png", noise(1), driver="PNG", crs=crs, transform=near_the_middle(crs))
    assert Path("a.png.aux.xml").exists()
    check_place("a.png")
    validate_geopackages("out.gpkg")
    with rasterio.open("a.png") as source, rasterio.open("out.tif") as out:
        point = [[value] for value in source.transform @ (0, 0)]
        found, expected = (rasterio.warp.transform(file.crs, "EPSG:4326", *point) for file in (out, source))
        np.testing.assert_allclose(found, expected, atol=A_CENTIMETRE, rtol=0)


def test_the_same_numbers_in_another_system_are_another_place():
    write("a.tif", noise(1))
    for crs in "+proj=utm +zone=15 +ellps=GRS80", "+proj=tmerc +lon_0=15.5 +k=0.9996 +x_0=500000 +datum=WGS84":
        write("b.tif", noise(1), crs=crs)
        assert "b.tif" in refusal("segment", "a.tif", "b.tif", "-n", 1)
        assert "b.tif" in refusal("segment", "a.tif", "--mask", "b.tif", "-n", 1)


@pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs ogr2ogr on the PATH")
def test_geojson_in_longitude_and_latitude():
    assert "--lonlat" in cli("segment", write("in.tif", noise()), "-n", 1, "-o", "out.geojson")["notices"][0]
    assert cli("segment", "in.tif", "-n", 1, "-o", "out.geojson", "--lonlat")["notices"] == []
    ring = json.loads(Path("out.geojson").read_text())["features"][0]["geometry"]["coordinates"][0]
    corner = np.ravel(rasterio.warp.transform(CRS.from_epsg(32633), "EPSG:4326", [NORTH_UP.c], [NORTH_UP.f]))
    assert abs(ring - corner).max(axis=1).min() < A_CENTIMETRE
