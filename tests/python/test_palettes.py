import io
from pathlib import Path

import numpy as np
import pytest
import vqseg
from conftest import SAMPLES, cli, refusal, run
from PIL import Image, PngImagePlugin
from scipy.ndimage import gaussian_filter


def on_grey(picture):
    picture = np.asarray(picture, "f8")
    return picture[..., :3] * picture[..., 3:] / 255 + (255 - picture[..., 3:]) / 2


def blurred_error(picture, colors, indices):
    return (gaussian_filter(on_grey(colors[indices]) - on_grey(picture), (1, 1, 0)) ** 2).mean()


def test_a_gradient_beside_other_hues_gets_no_dots_and_flat_areas_stay_flat():
    picture = np.full((200, 300, 4), 255, "u1")
    picture[:100, :, :3] = np.linspace([60, 0, 90], [200, 90, 255], 300)
    picture[100:, :, :3] = np.repeat([[0, 160, 0], [255, 140, 0], [250, 250, 250], [247, 247, 247], [0, 0, 0]], 60, 0)
    plain, (colors, indices) = vqseg.palette(picture, 12), vqseg.palette(picture, 12, dither=True)
    assert blurred_error(picture, colors, indices) < 0.5 * blurred_error(picture, *plain)
    assert np.abs(colors[indices].astype(int) - picture).max() < 30
    assert all(len(np.unique(area)) == 1 for area in np.split(indices[100:], 5, axis=1))


def test_a_glow_is_dithered_and_invisible_colour_counts_for_nothing():
    glow = np.zeros((200, 200, 4), "u1")
    glow[..., 0], glow[..., 3] = 255, np.clip(280 - 3 * np.hypot(*np.ogrid[-100:100, -100:100]), 0, 255)
    colors, indices = vqseg.palette(glow, 10, dither=True)
    assert blurred_error(glow, colors, indices) < 0.4 * blurred_error(glow, *vqseg.palette(glow, 10))
    kept = np.isin(glow[..., 3], (0, 255))
    np.testing.assert_array_equal(colors[indices][kept, 3], glow[kept, 3])
    faint = np.random.default_rng(0).integers(0, 256, (50, 50, 4), "u1")
    faint[..., 3] = 1
    Image.fromarray(faint).save("faint.png")
    assert cli("palette", "faint.png", "-k", 2, "-o", "out.png")["mse"] < 0.1


def test_shared_kept_and_given_palettes(cat):
    cli(
        "palette",
        SAMPLES / "cat.png",
        SAMPLES / "camera.png",
        "-k",
        16,
        "--shared",
        "--keep=00ff00",
        "-o",
        "{name}.png",
    )
    first, second = (np.reshape(Image.open(f"{name}.png").getpalette(), (-1, 3)) for name in ("cat", "camera"))
    assert first.tolist() == second.tolist() and len(first) == 16 and [0, 255, 0] in first.tolist()
    pictures = [cat, np.array(Image.open(SAMPLES / "camera.png"))]
    colors, indices = vqseg.palette(pictures, 16, shared=True, keep=["00FF00"])
    assert colors.tolist() == first.tolist() and (indices[0] == np.array(Image.open("cat.png"))).all()

    Path("p.hex").write_text("".join(f"#{bytes(color).hex()}\r\n" for color in colors))
    Path("p.gpl").write_text("GIMP Palette\nName: 16\n#\n" + "".join(f"{r:3} {g:3} {b:3}\tx\n" for r, g, b in colors))
    for given in "camera.png", "p.hex", "p.gpl":
        cli("palette", SAMPLES / "cat.png", "--use", given, "-o", "used.png")
        assert Path("used.png").read_bytes() == Path("cat.png").read_bytes()
    np.testing.assert_array_equal(vqseg.palette(cat, use=colors)[1], indices[0])
    Image.new("RGBA", (4, 4)).save("clear.png")
    assert "no clear colour" in refusal("palette", "clear.png", "--use", "p.hex", "-o", "out.png")
    with pytest.raises(ValueError, match="needs 3 or more"):
        vqseg.palette(cat, 2, keep="000000,111111,222222")


def test_colour_chunks_are_kept_and_a_larger_file_is_named(cat):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([12, 13, 0, 1]))
    Image.fromarray(cat).save("in.png", pnginfo=chunks)
    cli("palette", "in.png", "-o", "out.png")
    written = Path("out.png").read_bytes()
    assert 0 < written.find(b"cICP\x0c\x0d\x00\x01") < written.find(b"PLTE")
    Image.open(io.BytesIO(written)).load()
    Image.fromarray(cat).convert("CMYK").save("ink.jpg", quality=20, icc_profile=bytes(16) + b"CMYK" + bytes(120))
    assert "larger than its input" in run("palette", "ink.jpg", "-o", "ink.png").stderr
    cli("compress", "ink.jpg", "-o", "ink.vq")
    cli("decompress", "ink.vq", "-o", "again.png")
    assert not any(b"iCCP" in Path(name).read_bytes() for name in ("ink.png", "again.png"))
