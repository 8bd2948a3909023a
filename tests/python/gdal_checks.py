"""Writing inputs with GDAL, and checking our outputs against what it reads."""

import subprocess

import numpy as np
import pandas as pd
import pyogrio.raw
import pytest
import rasterio
import rasterio.features
import rasterio.warp
import shapely
from conftest import cli
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags

NORTH_UP = Affine(10, 0, 500_000, 0, -10, 4_000_000)


def write(name, values, **profile):
    """`values` is (bands, rows, columns)."""
    size = dict(zip(["count", "height", "width"], values.shape))
    profile = {"crs": "EPSG:32633", "transform": NORTH_UP, "dtype": values.dtype, **size, **profile}
    with rasterio.open(name, "w", **{"driver": "GTiff"} | profile) as file:
        file.write(values)
    return name


def noise(bands=3, rows=40, columns=56, dtype="uint8"):
    return np.random.default_rng(0).integers(1, 120, (bands, rows, columns)).astype(dtype)


def as_gdal_reads(path):
    with rasterio.open(path) as file:
        bands = [band for band, kind in zip(file.indexes, file.colorinterp) if kind != ColorInterp.alpha]
        values = file.read(bands).astype("f8")
        valid = (file.read_masks(bands) > 0).all(axis=0) & np.isfinite(values).all(axis=0)
        if ColorInterp.alpha in file.colorinterp and MaskFlags.alpha not in file.mask_flag_enums[0]:
            valid &= file.read(file.colorinterp.index(ColorInterp.alpha) + 1) > 0
        return values, valid, file.compression is not None and file.compression.name in ("jpeg", "webp")


def assert_same_crs(found, expected, point):
    moved = rasterio.warp.transform(CRS.from_user_input(found), expected, *[[value] for value in point])
    np.testing.assert_allclose(np.ravel(moved), point, atol=1e-3)


def check(paths, *options):
    """Segments a scene, and checks every output against the input."""
    outputs = ["-o", "out.tif", "-o", "out.gpkg", "-o", "out.geojson", "-o", "out.csv", "--means", "means.tif"]
    summary = cli("segment", *paths, "-n", "150,20", *outputs, *options)
    read = [as_gdal_reads(path) for path in paths]
    values, valid = np.concatenate([part[0] for part in read]), np.all([part[1] for part in read], axis=0)
    with rasterio.open(paths[0]) as source, rasterio.open("out.tif") as out, rasterio.open("means.tif") as means:
        for file in out, means:
            assert (file.transform, file.crs, file.shape) == (source.transform, source.crs, source.shape)
            assert [point.asdict() for point in file.gcps[0]] == [point.asdict() for point in source.gcps[0]]
        assert (out.dtypes[0], out.nodata, out.block_shapes[0]) == ("uint32", 0, (256, 256))
        (fine, coarse), transform, crs, painted = out.read(), source.transform, source.crs, means.read()
    np.testing.assert_array_equal(fine > 0, valid)
    assert summary["bands"] == len(values)

    table = pd.read_csv("out.csv").query("level == 1")
    groups = pd.DataFrame(values[:, valid].T).groupby(fine[valid])
    rounding = 3 if read[0][2] else 1e-9
    for name, expected in [("mean", groups.mean()), ("std", groups.std(ddof=0)), ("min", groups.min())]:
        atol = 10 * rounding if name == "min" else rounding
        np.testing.assert_allclose(table.filter(regex=f"^{name}_"), expected, rtol=1e-6, atol=atol)
    np.testing.assert_allclose(painted[0][valid], table.mean_1.to_numpy()[fine[valid] - 1], rtol=1e-6)
    if coarse.max() < fine.max():
        np.testing.assert_array_equal(table.parent.to_numpy()[fine[valid] - 1], coarse[valid])

    for name, selection in [("out.gpkg", {"layer": "level_1"}), ("out.geojson", {"where": "level = 1"})]:
        meta, _, geometry, columns = pyogrio.raw.read(name, **selection)
        shapes, fields = shapely.from_wkb(geometry), dict(zip(meta["fields"], columns))
        assert shapely.is_valid(shapes).all() and shapely.coverage_is_valid(shapes)
        burnt = rasterio.features.rasterize(zip(shapes, fields["id"]), fine.shape, transform=transform, dtype="uint32")
        np.testing.assert_array_equal(burnt, fine)
        np.testing.assert_array_equal(fields["mean_1"], table.mean_1)
        np.testing.assert_allclose(fields["area"], shapely.area(shapes), rtol=1e-5)
        np.testing.assert_allclose(fields["perimeter"], shapely.length(shapes), rtol=1e-6)
        centroids = shapely.get_coordinates(shapely.centroid(shapes))
        np.testing.assert_allclose(centroids.T, [fields["centroid_x"], fields["centroid_y"]], rtol=1e-8)
        if crs and not any("cannot be kept" in notice for notice in summary["notices"]):
            assert_same_crs(meta["crs"], crs, centroids[0])
    assert pyogrio.read_info("out.gpkg", layer="level_2")["capabilities"]["fast_spatial_filter"]
    return summary


def validate_geopackages(*paths):
    """With GDAL's own script, which only the system's Python has."""
    script = "import sys, osgeo_utils.samples.validate_gpkg as v; sys.exit(max(v.main(['', p]) for p in sys.argv[1:]))"
    result = subprocess.run(["/usr/bin/python3", "-c", script, *paths], capture_output=True, text=True)
    if "No module named" in result.stderr:
        pytest.skip("needs the system's python3-gdal")
    assert result.returncode == 0, result.stdout + result.stderr
