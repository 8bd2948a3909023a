"""The arrays that users pass: named, masked, lazy, and pickled by an earlier release."""

import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rioxarray
import vqseg
import xarray
from conftest import ROOT, cli
from gdal_checks import noise, write


@pytest.mark.parametrize("chunks", [None, 20])
def test_a_data_arrays_axes_and_nodata_are_followed(chunks):
    values = noise(13, 48, 64, "uint16")
    values[:, :5] = 0
    cli("segment", write("in.tif", values, nodata=0), "-n", 9, "-o", "out.npy", *["--tiled"] * bool(chunks))
    scene = rioxarray.open_rasterio("in.tif", chunks=chunks)
    for image in (
        scene,
        scene.transpose("x", "band", "y"),
        rioxarray.open_rasterio("in.tif", chunks=chunks, masked=True),
    ):
        np.testing.assert_array_equal(vqseg.segment(image, 9), np.load("out.npy"))
    mask = xarray.DataArray(np.indices((64, 48))[0] > 9, dims=("x", "y"))
    assert np.asarray(vqseg.segment(scene, 9, mask=mask) > 0).sum() == 43 * 54
    assert vqseg.segment(scene.rename(band="z"), 9, volume=True).shape == (13, 48, 64)


@pytest.mark.parametrize("nodata", [-3.40282e38, -3.4028235e38, np.finfo("f4").min])
def test_the_largest_float_is_matched_however_it_is_typed(nodata):
    image = np.array([[np.finfo("f4").min, 1, 2]], "f4")
    assert vqseg.segment(image, 1, nodata=nodata).tolist() == [[0, 1, 1]]


def test_labels_may_be_of_any_type_and_masked_ones_start_alone():
    image = np.array([[10, 10, 10, 90, 90, 90]])
    for initial in np.ma.masked_equal([[2**60, 0, 0, 0, 0, 2**60 + 1]], 0), np.array([[1, *[np.nan] * 4, 2]]):
        assert vqseg.segment(image, 2, initial=initial).tolist() == [[1, 1, 1, 2, 2, 2]]
    for kind in "U3", "f2", "i1", ">i8", object:
        zones = np.array([[0, 0, 1, 1, 7, 7]]).astype(kind)
        assert vqseg.segment(image, 3, boundaries=zones).tolist() == [[1, 1, 2, 2, 3, 3]]


def test_a_tree_whose_boundaries_have_nodata_loads():
    zones = (np.indices((1, 40, 56))[2] // 20).astype("u1")
    write("zones.tif", zones, nodata=1)
    options = ["--boundaries", "zones.tif", "--refine", "--save-tree", "tree.npz", "-o", "out.npy"]
    cli("segment", write("in.tif", noise()), "-n", 9, *options)
    for boundaries in zones[0], np.ma.masked_equal(zones[0], 1):
        tree = vqseg.Tree.load("tree.npz", noise(), channel_axis=0, boundaries=boundaries)
        np.testing.assert_array_equal(tree.cut(9, refine=True), np.load("out.npy"))


def test_a_tree_file_has_room_for_arrays_past_four_gigabytes():
    vqseg.merge_tree(np.eye(3)).save("tree.npz")
    stored = Path("tree.npz").read_bytes()
    with zipfile.ZipFile("tree.npz") as file:
        entry = file.getinfo("costs.npy")
    # The local header's extra field starts with the mark of zip64.
    assert stored[entry.header_offset + 30 + len(entry.filename) :].startswith(b"\x01\x00")
    assert len(np.load("tree.npz")["costs"]) == 4


def test_a_notice_is_a_warning_at_the_callers_line():
    with pytest.warns(UserWarning, match="made 2 regions, not 5") as caught:
        vqseg.segment(np.array([[1, 2]]), 5)
    assert caught[0].filename == __file__


def test_pickles_of_the_first_format_open():
    stored = pickle.loads((ROOT / "tests/fixtures/v1.pickle").read_bytes())
    for each in stored, pickle.loads(pickle.dumps(stored)):
        np.testing.assert_array_equal(each["kmeans"].predict(stored["vectors"]), stored["labels"])
        np.testing.assert_array_equal(each["product"].transform(stored["vectors"]), stored["codes"])
        np.testing.assert_array_equal(each["tree"].cut(5), stored["cut"])
        np.testing.assert_array_equal(each["tree"].cut(5, refine=True), stored["refined"])
        attributes = each["tree"].attributes(5)
        for name, values in stored["attributes"].items():
            np.testing.assert_allclose(attributes[name], values, rtol=1e-12)
        assert each["graph"].cut(2).max() == 2


def test_pickles_of_0_2_0_open():
    stored = pickle.loads((ROOT / "tests/fixtures/0.2.0/python.pickle").read_bytes())
    for each in stored, pickle.loads(pickle.dumps(stored)):
        np.testing.assert_array_equal(each["batches"].cluster_centers_, stored["centres"])
        np.testing.assert_array_equal(each["batches"].labels_, stored["last_labels"])
        np.testing.assert_array_equal(each["codebook"].assign(stored["vectors"]), stored["angles"])
        for tree, labels, attributes in each["trees"].values():
            np.testing.assert_array_equal(tree.cut(6), labels)
            found = tree.attributes(6)
            for name, values in attributes.items():
                np.testing.assert_allclose(found[name], values, rtol=1e-9, err_msg=name)
    assert each["trees"]["clipped"][0].cut(6).dims == ("y", "x")
    more = each["batches"].partial_fit(stored["vectors"])
    np.testing.assert_array_equal(more.predict(stored["vectors"]), stored["labels"])


def test_a_data_array_describes_its_bands_as_its_file_does():
    path = write("in.tif", noise(3, 20, 24, "uint16") // 64 + 2000)
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets, file.descriptions = (1e-4, 2e-4, 1e-4), (-0.1, -0.1, 0), ("red", "nir", "swir")
    expected = vqseg.polygons(path, 5, bands=[2, 1], index={"ndvi": (1, 2)}).drop(columns="geometry")
    scene = rioxarray.open_rasterio(path)
    for image, options in (scene.sel(band=[2, 1]), {}), (scene, {"bands": [2, 1]}):
        found = vqseg.polygons(image, 5, index={"ndvi": (1, 2)}, **options).drop(columns="geometry")
        assert list(found) == list(expected) and "nir_mean" in found
        np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_an_array_excludes_what_its_file_does():
    image, classes = noise(1, 20, 24), np.full((1, 20, 24), 4, "f4")
    classes[0, :5] = -9999.9
    expected = vqseg.segment(write("in.tif", image), 5, exclude=(write("classes.tif", classes), [-9999.9]))
    assert not expected[:5].any() and expected[5:].all()
    for source in image[0], "in.tif":
        np.testing.assert_array_equal(vqseg.segment(source, 5, exclude=(classes[0], [-9999.9])), expected)


def test_options_are_checked_by_the_library():
    with pytest.raises(TypeError, match="min_sise"):
        vqseg.segment(np.eye(4), 2, min_sise=3)
    with pytest.raises(ValueError, match="min_size"):
        vqseg.segment(np.eye(4), 2, min_size=-3)
    with pytest.raises(ValueError, match="only to merging in tiles"):
        vqseg.segment(np.eye(4), 2, tiled=False, tile_size=32)


def test_what_an_array_says_of_itself_is_never_ignored():
    row = np.ma.masked_equal([[1.0, 2, -9999, 4]], -9999)
    assert vqseg.segment(list(row), 2).tolist() == [[1, 1, 0, 2]]
    with pytest.raises(ValueError, match="masked"):
        vqseg.KMeans(2).fit(xarray.DataArray(row.data.T, attrs={"_FillValue": -9999}))
    scene = rioxarray.open_rasterio(write("in.tif", noise(3, 20, 4)))
    colors, indices = vqseg.palette(scene)
    np.testing.assert_array_equal(colors[indices], scene.transpose("y", "x", "band"))
    with pytest.warns(UserWarning, match="not evenly spaced"):
        assert vqseg.polygons(scene[:, [0, 1, 2, 10, 11]], 1).crs is None
    with pytest.raises(TypeError, match="Dataset"):
        vqseg.segment(scene.to_dataset("band"), 1)


def test_a_transform_in_rasterios_order_is_refused():
    for numbers in (10, 0, 5e5, 0, -10, 4e6), (10, 0, 5e5, 0, -10, 4e6, 0, 0, 1):
        with pytest.raises(ValueError, match="Affine"):
            vqseg.polygons(np.eye(4), 2, transform=numbers)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "geopandas", None)
    with pytest.raises(ModuleNotFoundError, match="extra 'gis'"):
        vqseg.polygons(np.eye(4), 2)
