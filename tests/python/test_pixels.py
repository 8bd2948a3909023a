"""A sweep of pixel formats: `segment` and `train` see what GDAL gives, and `palette` what a viewer shows."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from conftest import cli
from gdal_checks import as_gdal_reads, noise, write
from PIL import Image

TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}


def as_we_read(path, *options):
    """With a region for each pixel, the means are the values."""
    cli("segment", path, "-n", 10**7, "--means", "means.npy", *options)
    return np.moveaxis(np.atleast_3d(np.load("means.npy")), -1, 0)


def assert_read_as_by_gdal(path):
    values, valid, is_lossy = as_gdal_reads(path)
    ours = as_we_read(path)
    np.testing.assert_array_equal(np.isfinite(ours[0]), valid)
    np.testing.assert_allclose(ours[:, valid], values[:, valid], rtol=1e-7, atol=4 * is_lossy)
    cli("train", path, "-k", 1, "-o", "mean.npy")
    np.testing.assert_allclose(np.load("mean.npy")[0], values[:, valid].mean(axis=1), rtol=1e-6, atol=is_lossy)


def as_we_show(path):
    cli("palette", path, "-o", "shown.png")
    return np.array(Image.open("shown.png").convert("RGBA")).astype(int)


def samples(bands, bits):
    return (noise(bands, 21, 19, "uint32") % 5 * (2**bits - 1) // 4).astype(
        f"u{next(n for n in (1, 2, 4) if 8 * n >= bits)}"
    )


@pytest.mark.parametrize(
    "layout", [{}, TILES, {"interleave": "band", "endianness": "big"}], ids=["strips", "tiles", "planar"]
)
@pytest.mark.parametrize("bits", [1, 2, 3, 4, 7, 8, 10, 12, 14, 16, 32])
def test_depths_and_photometric_types(bits, layout):
    for photometric, bands in ("minisblack", 1), ("miniswhite", 1), ("minisblack", 2), ("rgb", 3):
        values = samples(bands, bits)
        depth = {} if bits in (8, 16, 32) else {"nbits": bits}
        write("in.tif", values, photometric=photometric, compress="lzw", **depth, **layout)
        assert_read_as_by_gdal("in.tif")
        if bits <= 16 and bands != 2:
            shown = np.round(np.moveaxis(values, 0, -1) * 255.0 / (2**bits - 1))
            expected = np.broadcast_to(255 - shown if photometric == "miniswhite" else shown, (21, 19, 3))
            np.testing.assert_array_equal(as_we_show("in.tif")[..., :3], expected)


@pytest.mark.parametrize("layout", [{}, TILES, TILES | {"interleave": "band"}], ids=["strips", "tiles", "planar"])
@pytest.mark.parametrize(
    "compress", ["none", "packbits", "lzw", "deflate", "zstd", "lerc", "lerc_deflate", "lerc_zstd"]
)
def test_compressions(compress, layout):
    for dtype in "uint8", "int16", "uint32", "float32", "float64":
        values = noise(3, 21, 19, dtype)
        if "float" in dtype:
            values[:, 3, 4] = np.nan
        predictor = {"predictor": 3 if "float" in dtype else 2} if compress in ("lzw", "deflate", "zstd") else {}
        assert_read_as_by_gdal(write("in.tif", values, compress=compress, **predictor, **layout))


@pytest.mark.parametrize("compress", ["deflate", "webp", "lerc", "jpeg"])
def test_cloud_optimised_pictures_with_alpha(compress):
    values = np.full((4, 140, 150), 255, "u1")
    values[:3] = np.indices((3, 140, 150)).sum(axis=0) // 2
    values[3, 130:] = 0
    write("plain.tif", values, photometric="rgb", alpha="yes")
    rasterio.shutil.copy("plain.tif", "in.tif", driver="COG", compress=compress, blocksize=128)
    assert_read_as_by_gdal("in.tif")


@pytest.mark.parametrize("bits", [1, 4, 8, 16])
def test_a_tiffs_palette_gives_indices_unless_colours_are_asked_for(bits):
    values = samples(1, bits)
    table = {int(code): (index * 50, 200 - index, 7, 255) for index, code in enumerate(np.unique(values))}
    with rasterio.open(
        write("in.tif", values, photometric="palette", **{"nbits": bits} if bits < 8 else {}), "r+"
    ) as file:
        file.write_colormap(1, table)
    assert_read_as_by_gdal("in.tif")
    colours = np.array([table[code] for code in values.ravel()]).reshape(21, 19, 4)
    np.testing.assert_array_equal(as_we_show("in.tif"), colours)
    coloured = np.moveaxis(as_we_read("in.tif", "--colors", "--nodata", 0), 0, -1)
    np.testing.assert_array_equal(coloured, np.where(values[0, ..., None] == 0, np.nan, colours[..., :3]))


def test_masks_and_labels_are_indices_in_any_format():
    indices = Image.fromarray(np.array([[0, 1, 2, 2]], "u1"), "P")
    indices.putpalette([255, 255, 255, 0, 0, 0, 0, 0, 0])
    np.save("in.npy", np.zeros((1, 4)))
    for name in "marks.png", "marks.tif":
        indices.save(name)
        for option, expected in ("--mask", [0, 1, 1, 1]), ("--boundaries", [1, 2, 3, 3]):
            cli("segment", "in.npy", option, name, "-n", 1, "-o", "out.npy")
            assert np.load("out.npy")[0].tolist() == expected
        assert cli("segment", name, "--nodata", 0, "-n", 1)["pixels"] == 3


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 12, 16])
def test_png_and_pgm_values_are_as_stored(bits):
    values = samples(1, bits)
    Path("in.pgm").write_bytes(
        b"P5 19 21 %d\n" % (2**bits - 1) + values.astype(values.dtype.newbyteorder(">")).tobytes()
    )
    names = ["in.pgm"]
    if bits != 12:
        names.append(
            write("in.png", values, driver="PNG", crs=None, transform=None, **{"nbits": bits} if bits < 8 else {})
        )
    for name in names:
        np.testing.assert_array_equal(as_we_read(name), values)
        np.testing.assert_array_equal(as_we_show(name)[..., 0], np.round(values[0] * 255.0 / (2**bits - 1)))


@pytest.mark.parametrize("compression", ["group3", "group4", "packbits", "raw"])
def test_scans(compression):
    page = Image.fromarray(noise(1)[0] > 60)
    page.save("in.tif", compression=compression)
    np.testing.assert_array_equal(as_we_show("in.tif"), page.convert("RGBA"))


def test_a_sparse_tile_without_a_nodata_value_holds_zeros():
    values = noise(1, 32, 32)
    values[:, :16, 16:] = 0
    write("in.tif", values, sparse_ok=True, **TILES)
    with tifffile.TiffFile("in.tif") as file:
        assert 0 in file.pages[0].databytecounts
    assert_read_as_by_gdal("in.tif")


def test_a_predictor_tag_means_nothing_without_compression():
    tifffile.imwrite("in.tif", noise(1)[0], extratags=[(316, "H", 1, 2)])
    entry = b"\x3c\x01\x03\x00\x01\x00\x00\x00"
    assert Path("in.tif").read_bytes().count(entry) == 1
    Path("in.tif").write_bytes(Path("in.tif").read_bytes().replace(entry, b"\x3d" + entry[1:]))
    assert_read_as_by_gdal("in.tif")


def test_nodata_of_all_bands_together():
    values = noise()
    values[:, :4], values[0, 9] = 0, 0
    with rasterio.open(write("in.tif", values), "r+") as file:
        file.update_tags(NODATA_VALUES="0 0 0")
    assert_read_as_by_gdal("in.tif")
    assert cli("segment", "in.tif", "-n", 1)["pixels"] == 36 * 56


def test_a_jpeg_with_a_mask():
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.open(write("in.tif", noise()), "r+") as file:
        file.write_mask(np.indices(file.shape).sum(axis=0) % 7 > 1)
    rasterio.shutil.copy("in.tif", "in.jpg", driver="JPEG")
    valid = as_gdal_reads("in.jpg")[1]
    assert not valid.all()
    np.testing.assert_array_equal(np.isfinite(as_we_read("in.jpg")[0]), valid)


@pytest.mark.parametrize("profile", [{}, {"compress": "deflate", "endianness": "big"}])
def test_half_precision(profile):
    assert_read_as_by_gdal(write("in.tif", noise(2, dtype="float32") / 8, nbits=16, **profile))
