"""Microscopes' stacks, as tifffile writes and reads them."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from conftest import cli, refusal


def test_stacks_go_in_and_come_out():
    stack = np.random.default_rng(0).integers(0, 999, (5, 2, 9, 11), "uint16")
    tifffile.imwrite("stack.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    np.save("stack.npy", stack.transpose(0, 2, 3, 1))
    assert "--volume" in refusal("segment", "stack.tif", "-n", 6)
    cli("segment", "stack.tif", "--volume", "-n", "30,6", "-o", "out.tif")
    cli("segment", "stack.npy", "--volume", "-n", "30,6", "-o", "out.npy")
    np.testing.assert_array_equal(tifffile.imread("out.tif").transpose(0, 2, 3, 1), np.load("out.npy"))


@pytest.mark.parametrize("name", ["stack.tif", "stack.ome.tif"])
@pytest.mark.parametrize("axes", ["ZCYX", "CZYX"])
def test_channels_are_never_taken_for_depth(name, axes):
    stack = np.random.default_rng(0).integers(0, 999, (5, 2, 9, 11), "uint16")
    np.save("stack.npy", stack.transpose(0, 2, 3, 1))
    cli("segment", "stack.npy", "--volume", "-n", 30, "-o", "expected.npy")
    tifffile.imwrite(name, stack if axes[0] == "Z" else stack.swapaxes(0, 1), metadata={"axes": axes})
    cli("segment", name, "--volume", "-n", 30, "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), np.load("expected.npy"))

    tifffile.imwrite(name, stack, metadata={"axes": "ZTYX"})
    assert "more axes" in refusal("segment", name, "--volume", "-n", 6)
    with tifffile.TiffWriter(name) as file:
        for channel in 0, 1:
            file.write(stack[:, channel], metadata={"axes": "ZYX"})
    assert "several series" in refusal("segment", name, "--volume", "-n", 6)


def test_a_stacks_calibration_is_used_and_kept():
    stack = np.zeros((5, 8, 10), "uint8")
    imagej = {"axes": "ZYX", "spacing": 1.5, "unit": "um"}
    tifffile.imwrite("in.tif", stack, imagej=True, resolution=(5, 4), metadata=imagej)
    ome = {"axes": "ZYX", "PhysicalSizeX": 0.2, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 1.5}
    tifffile.imwrite("in.ome.tif", stack, metadata=ome)
    for name in "in.tif", "in.ome.tif":
        cli("segment", name, "--volume", "-n", 1, "-o", "out.tif", "-o", "out.csv")
        assert pd.read_csv("out.csv")["volume"][0] == pytest.approx(400 * 1.5 * 0.2 * 0.25)
        with tifffile.TiffFile("out.tif") as file:
            assert file.pages[0].resolution == (5, 4)
            assert (file.imagej_metadata["spacing"], file.imagej_metadata["unit"]) == (1.5, "um")


def test_calibrations_have_one_unit_and_flat_pictures_use_them():
    ome = {"PhysicalSizeX": 0.2, "PhysicalSizeY": 0.25}
    deep = {"axes": "ZYX", "PhysicalSizeZ": 500, "PhysicalSizeZUnit": "nm"}
    tifffile.imwrite("in.ome.tif", np.zeros((5, 8, 10), "u1"), metadata=ome | deep)
    cli("segment", "in.ome.tif", "--volume", "-n", 1, "-o", "out.csv")
    assert pd.read_csv("out.csv")["volume"][0] == pytest.approx(400 * 0.5 * 0.2 * 0.25)
    tifffile.imwrite("flat.ome.tif", np.zeros((8, 10), "u1"), metadata=ome)
    tifffile.imwrite("flat.tif", np.zeros((8, 10), "u1"), imagej=True, resolution=(5, 4), metadata={"unit": "um"})
    for name in "flat.ome.tif", "flat.tif":
        cli("segment", name, "-n", 1, "-o", "out.csv")
        assert pd.read_csv("out.csv").loc[0, ["area", "perimeter"]].tolist() == pytest.approx([4, 8])


def volume_means(name):
    cli("segment", name, "--volume", "-n", 10**6, "--means", "means.npy")
    return np.load("means.npy")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("shape", [(3, 10, 11), (4, 10, 11), (5, 10, 11), (2, 4, 10, 11)])
def test_whatever_tifffile_saves_by_default_comes_back_as_planes(shape):
    stack = np.random.default_rng(0).integers(0, 3, shape, "uint8")
    tifffile.imwrite("in.tif", stack)
    np.testing.assert_array_equal(volume_means("in.tif"), stack if len(shape) == 3 else np.moveaxis(stack, 1, -1))


def test_one_file_of_a_set_is_not_taken_for_the_whole():
    sizes = 'DimensionOrder="XYZCT" Type="uint8" SizeX="11" SizeY="10" SizeZ="4" SizeC="2" SizeT="1"'
    data = '<TiffData FirstC="{0}" IFD="0" PlaneCount="4"><UUID FileName="c{0}.ome.tif">urn:uuid:{0}</UUID></TiffData>'
    pixels = f"<Pixels {sizes}>{data.format(0)}{data.format(1)}</Pixels>"
    xml = f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image>{pixels}</Image></OME>'
    stack = np.random.default_rng(0).integers(0, 99, (4, 10, 11), "uint8")
    tifffile.imwrite("c0.ome.tif", stack, photometric="minisblack", description=xml, metadata=None, ome=False)
    assert "one file of an OME set" in refusal("segment", "c0.ome.tif", "--volume", "-n", 2)


def test_a_series_over_time_keeps_its_axis():
    tifffile.imwrite("in.tif", np.zeros((5, 8, 10), "u1"), imagej=True, metadata={"axes": "TYX"})
    assert "across time" in cli("segment", "in.tif", "--volume", "-n", 1, "-o", "out.tif")["notices"][0]
    with tifffile.TiffFile("out.tif") as file:
        assert file.series[0].axes == "TYX"


@pytest.mark.parametrize("order", "<>")
def test_a_stack_with_one_directory(order):
    stack = np.random.default_rng(0).integers(0, 999, (5, 2, 9, 11), "uint16")
    tifffile.imwrite("in.tif", stack, imagej=True, truncate=True, byteorder=order, metadata={"axes": "ZCYX"})
    np.testing.assert_array_equal(volume_means("in.tif"), np.moveaxis(stack, 1, -1))
