"""The preset for fields, conditions on attributes, and sizes on the ground."""

import pickle

import dask.array as da
import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
import vqseg
from conftest import SAMPLES, cli, refusal

FARMLAND = SAMPLES / "farmland.tif"


def landscape():
    """Sixteen fields of 60 pixels. Two look alike, a track crosses, one has a tree, and the last is a village."""
    rng = np.random.default_rng(0)
    truth = np.kron(np.arange(1, 17).reshape(4, 4), np.ones((60, 60), int))
    colours = rng.uniform(500, 3000, (17, 4))
    colours[2] = colours[1]
    scene = colours[truth] + rng.normal(0, 10, (240, 240, 4))
    scene[:60, 60] *= 0.5
    scene[119:122] = 4000
    scene[88:91, 88:91] = 200
    scene[180:, 180:] = rng.uniform(300, 5000, (60, 60, 4))
    return scene.astype("u2"), truth


def test_fields_need_no_count_and_leave_out_what_is_no_field():
    scene, truth = landscape()
    labels = vqseg.segment(scene, preset="fields")
    for field in range(1, 16):
        found = labels == np.bincount(labels[truth == field]).argmax()
        assert (found & (truth == field)).sum() > 0.9 * (found | (truth == field)).sum()
    assert (labels[86:93, 86:93] == labels[70, 70]).all()
    assert (labels[185:, 185:] == 0).mean() > 0.95
    assert np.array_equal(np.unique(labels), np.arange(labels.max() + 1))
    assert np.array_equal(vqseg.segment(scene * 0.5 + 1024, "auto", preset="fields"), labels)
    counted = vqseg.segment(scene, 20, preset="fields")
    assert counted.min() == 1 and counted.max() == 20
    with pytest.raises(ValueError, match="large and wide enough"):
        vqseg.segment(scene[:4, :5], preset="fields")
    assert "--regions is needed" in refusal("segment", FARMLAND, "--preset", "cover")


def test_a_pinhole_that_a_layer_holds_stays_open():
    scene, _ = landscape()
    pond = np.zeros(scene.shape[:2], "u1")
    pond[88:91, 88:91] = 1
    labels = vqseg.segment(scene, preset="fields", boundaries=pond)
    assert labels[70, 70] > 0 and not labels[pond > 0].any()


def test_fields_are_found_where_the_first_samples_see_little():
    scene, truth = landscape()
    padded = np.pad(scene.astype("f4"), [(230, 730), (230, 730), (0, 0)], constant_values=np.nan)
    padded[200:202, 200:202] = 3000
    labels = vqseg.segment(padded, preset="fields")[230:470, 230:470]
    assert len({np.bincount(labels[truth == field]).argmax() for field in range(1, 16)} - {0}) == 15


def test_every_way_gives_the_same_fields():
    with rasterio.open(FARMLAND) as file:
        scene = np.moveaxis(file.read(), 0, -1)
    summary = cli("segment", FARMLAND, "--preset", "fields", "-o", "labels.npy", "--save-tree", "tree.npz")
    labels, whole = np.load("labels.npy"), vqseg.merge_tree(scene, preset="fields")
    assert summary["exact"] and summary["tiled"] and 200 < labels.max() < 700
    assert np.array_equal(vqseg.Tree.load("tree.npz").costs, whole.costs)
    cli("segment", FARMLAND, "--tree", "tree.npz", "-o", "again.npy")
    lazy = vqseg.segment(da.from_array(scene, (100, 150, 8)), preset="fields", tile_size=96)
    others = [np.load("again.npy"), lazy.compute(), pickle.loads(pickle.dumps(whole)).cut()]
    others += [vqseg.segment(scene, preset="fields", **more) for more in ({"tiled": False}, {"tile_size": 37})]
    assert all(np.array_equal(other, labels) for other in others)

    fields = vqseg.polygons(FARMLAND, preset="fields")
    holes = [shapely.Polygon(ring).area for polygon in fields.geometry for ring in polygon.interiors]
    assert fields.is_valid.all() and fields["pixels"].min() >= 30 and min(holes, default=np.inf) >= 30 * 100


@pytest.mark.parametrize("criterion", ["edges", "weakest-edge"])
def test_dask_gives_the_whole_volumes_labels(criterion):
    volume = np.random.default_rng(0).integers(0, 4, (40, 50, 70)).astype("u1")
    seeds = np.zeros(volume.shape, "u1")
    seeds[::13, ::17, ::9] = 1
    options = {"criterion": criterion, "volume": True, "min_size": 9, "seeds": seeds}
    lazy = vqseg.segment(da.from_array(volume, 25), 150, tile_size=32, **options)
    assert np.array_equal(lazy.compute(), vqseg.segment(volume, 150, tiled=False, **options))


def test_conditions_keep_the_rows_that_pass_in_every_output():
    words = ["segment", FARMLAND, "--preset", "fields", "-n", "300,60", "--smooth", 1, "--index", "ndvi=4,1"]
    cli(*words, "--classes", 3, "-o", "all.csv", "-o", "all.npy")
    conditions = ["--where", "Hectares >= 1.5", "--where", "on_edge=0", "--where", "ndvi_mean<0.6"]
    cli(*words, "--classes", 3, *conditions, "-o", "some.csv", "-o", "some.npy", "-o", "some.gpkg")
    every, some = pd.read_csv("all.csv"), pd.read_csv("some.csv")
    expected = every.query("hectares >= 1.5 and on_edge == 0 and ndvi_mean < 0.6").reset_index(drop=True)
    assert 10 < len(some) < 300
    pd.testing.assert_frame_equal(some.drop(columns=["id", "parent"]), expected.drop(columns=["id", "parent"]))
    for level in 1, 2:
        lookup = np.zeros(301, int)
        lookup[expected["id"][expected["level"] == level]] = some["id"][some["level"] == level]
        assert np.array_equal(lookup[np.load("all.npy")[..., level - 1]], np.load("some.npy")[..., level - 1])
    assert np.array_equal(lookup[expected["parent"].fillna(0).astype(int)], some["parent"].fillna(0))
    polygons = geopandas.read_file("some.gpkg", layer="level_1")
    np.testing.assert_allclose(polygons.area, some["area"][some["level"] == 1])

    assert vqseg.polygons(FARMLAND, preset="fields", where="width>100")["width"].min() > 100
    assert "the attributes are id, parent" in refusal(*words, "--where", "size>3")
    assert "its values run from" in refusal(*words, "--where", "pixels>1e9")
    assert "such as 'hectares>=0.5'" in refusal(*words, "--where", "pixels!=3")


CUSTOM = "+proj=lcc +lat_1=40 +lat_2=55 +lat_0=45 +lon_0=11 +ellps=GRS80"


@pytest.mark.parametrize(
    ("crs", "place", "pixel"),
    [
        (32633, (20, 60), 10),
        (3857, (10, 65), 300),
        (4326, (10, 60), 0.0001),
        (4326, (-30, 70), 1),
        (2263, (-74, 40.7), 30),
        (27700, (-2, 53), 10),
        (26717, (-81, 41), 10),
        (3413, (-45, 85), 1000),
        (CUSTOM, (20, 66), 50),
    ],
)
def test_sizes_are_true_on_the_ground(crs, place, pixel):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(*place)
    picture = np.zeros((50, 60))
    picture[10:20, 5:45] = 1
    table = vqseg.polygons(picture, 2, transform=(x, pixel, 0, y, 0, -pixel), crs=pyproj.CRS(crs))
    outlines = table.segmentize(pixel).to_crs(table.crs.geodetic_crs)
    area, perimeter = np.abs(table.crs.get_geod().geometry_area_perimeter(outlines[1]))
    assert table["hectares"][1] == pytest.approx(area / 1e4, rel=2e-4)
    assert table["on_edge"].tolist() == [1, 0]
    if crs != 4326:
        assert table.loc[1, ["length", "width"]].tolist() == pytest.approx([40 * pixel, 10 * pixel])
    elif pixel < 1:
        assert table["compactness"][1] == pytest.approx(4 * np.pi * area / perimeter**2, rel=1e-3)
        assert table.loc[1, ["length", "width"]].tolist() == pytest.approx([223.2, 111.4], rel=1e-3)


def test_a_slanting_region_has_its_own_length_and_width():
    rows, columns = np.indices((300, 300)) - 150
    bar = (abs(0.8 * columns + 0.6 * rows) < 100) & (abs(0.6 * columns - 0.8 * rows) < 20)
    for smooth in 0, 1:
        table = vqseg.polygons(bar, 2, smooth=smooth)
        assert table.loc[1, ["length", "width"]].tolist() == pytest.approx([200, 40], rel=0.01)
        assert "hectares" not in table


def test_within_names_the_feature_that_holds_a_region():
    picture = np.random.default_rng(0).random((20, 30))
    zones = np.where(np.indices(picture.shape)[1] < 12, 70_001, -5)
    table = vqseg.polygons(picture, 9, boundaries=zones)
    assert np.array_equal(table["within"], np.where(table["centroid_x"] < 12, 70_001, -5))
    boxes = geopandas.GeoSeries([shapely.box(0, 0, 15, 20), shapely.box(10, 0, 25, 20)])
    assert vqseg.polygons(picture, 4, boundaries=boxes)["within"].tolist() == [1, 2, 2, 0]
    assert vqseg.polygons(picture, 2, initial=zones)["within"].tolist() == [70_001, -5]
    assert vqseg.polygons(picture, 1, initial=zones)["within"].tolist() == [0]


def test_cells_on_the_edge_of_a_volume_can_be_left_out():
    volume = np.zeros((9, 9, 9))
    volume[3:5, 3:5, 3:5], volume[7:, 2:5, 2:5] = 1, 2
    assert np.array_equal(vqseg.segment(volume, 3, volume=True, where="on_edge=0"), volume == 1)
