"""The arrays that users pass: named, masked, lazy, and pickled by an earlier release."""

import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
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
        assert list(attributes) == list(stored["attributes"])
        np.testing.assert_allclose(list(attributes.values()), list(stored["attributes"].values()), rtol=1e-12)
        assert each["graph"].cut(2).max() == 2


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
