"""The interactive page, in headless Chromium."""

import contextlib
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
import vqseg
from conftest import SAMPLES, cli, run
from playwright.sync_api import expect, sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# The map is then twice the size of the cat.
WINDOW = {"width": 902 + 332, "height": 600}
YELLOW, CYAN = [255, 230, 0, 255], [0, 255, 255, 255]

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@contextlib.contextmanager
def opened(browser, *words, **device):
    cli("segment", *words, "-o", "page.html")
    page, problems = browser.new_page(**{"viewport": WINDOW} | device), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    page.goto(Path("page.html").resolve().as_uri())
    expect(page.locator("#command")).not_to_be_empty()
    yield page
    page.close()
    assert not problems


def drawing(page):
    return page.evaluate("document.getElementById('map').toDataURL()")


def row_of_map(page, y):
    script = """y => {
        const map = document.getElementById('map');
        return [...map.getContext('2d').getImageData(0, y, map.width, 1).data];
    }"""
    return np.reshape(page.evaluate(script, y), (-1, 4))


def width_shown(page):
    """That of the picture on the map, in its middle row."""
    return (row_of_map(page, 250)[:, 3] > 0).sum()


def test_the_page_shows_what_its_command_exports(browser, cat):
    name = '="it\'s" <!--<script> $& /* data */.png'.replace("/", "|")
    Path("<").mkdir()
    path = shutil.copy(SAMPLES / "cat.png", f"</script>{name}")
    with opened(browser, path, "-n", 300, "--criterion", "mumford-shah") as page:
        assert page.inner_text("#title") == f"script>{name}" and page.input_value("#count") == "300"
        page.mouse.move(2 * 200 + 1, 2 * 100 + 1)
        drawings = [drawing(page)]
        for place in "400", "600":
            page.fill("#slider", place)
            drawings.append(drawing(page))
            assert run(*shlex.split(page.inner_text("#command"))[1:]).returncode == 0
            labels = tifffile.imread(f"labels-{page.input_value('#count')}.tif")
            level = cli(*shlex.split(page.inner_text("#command"))[1:])["levels"][0]
            assert float(page.inner_text("#error")) == pytest.approx(level["sse"] / cat.size, 1e-4)
            own = labels[100, 200]
            assert page.inner_text("#region").startswith(f"id: {own}\npixels: {np.sum(labels == own)}\n")
        page.check("[value=means]")
        assert len({*drawings, drawing(page)}) == 4


@pytest.mark.parametrize(
    ("name", "quoted", "shell"),
    [("it's a.png", '"it\'s a.png"', ""), ("it's $a.png", "'it''s $a.png'", "in PowerShell")],
)
def test_on_windows_the_command_is_quoted_for_its_shells_and_keeps_refining(browser, name, quoted, shell):
    words = [shutil.copy(SAMPLES / "cat.png", name), "-n", 9, "--refine", "--band-weights", "1,2,2"]
    with opened(browser, *words, user_agent="Mozilla/5.0 (Windows NT 10.0; Win64; x64)") as page:
        weights = quoted[0] + "1,2,2" + quoted[0]
        assert (
            page.inner_text("#command")
            == f"vqseg segment {quoted} --band-weights {weights} --refine -n 9 -o labels-9.tif"
        )
        assert page.inner_text("#shell") == shell and "before refining" in page.inner_text("#limits")


def test_the_wheel_the_keys_and_a_resize_move_the_view_as_expected(browser):
    with opened(browser, SAMPLES / "cat.png", "-n", 20) as page:
        page.press("#map", "-")
        assert width_shown(page) == pytest.approx(902 / 1.5, abs=3)
        for _ in range(15):
            page.dispatch_event("#map", "wheel", {"deltaY": -4, "clientX": 451, "clientY": 300})
        assert width_shown(page) == pytest.approx(902 / 1.5 * 1.25**0.6, abs=3)
        start = row_of_map(page, 250)[:, 3].argmax()
        page.press("#map", "ArrowRight")
        assert row_of_map(page, 250)[:, 3].argmax() == start - 60
        page.set_viewport_size({"width": WINDOW["width"] + 200, "height": 600})
        page.wait_for_function("document.getElementById('map').width == 1102")
        assert row_of_map(page, 250)[:, 3].argmax() == start - 60 + 100
        page.press("#map", "0")
        assert width_shown(page) == pytest.approx(902, abs=2)

        for key, count in ("ArrowUp", 21), ("ArrowDown", 20), ("ArrowDown", 19), ("PageUp", 24):
            page.press("#slider", key)
            assert page.input_value("#count") == str(count)
        page.fill("#count", "")
        page.press("#count", "Enter")
        assert page.input_value("#count") == "24"


def test_a_phone_gets_figures_by_a_tap_and_zooms_by_a_pinch(browser):
    with opened(browser, SAMPLES / "cat.png", "-n", 20, viewport={"width": 400, "height": 700}, has_touch=True) as page:
        page.touchscreen.tap(200, 250)
        expect(page.locator("#region")).to_contain_text("mean_3")
        expect(page.locator("#region")).to_be_in_viewport(ratio=1)
        touch = page.context.new_cdp_session(page)
        for kind, reach in ("touchStart", 100), ("touchMove", 75), ("touchMove", 50):
            points = [{"x": 200 + side * reach, "y": 220, "id": 1 + side} for side in (-1, 1)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        assert width_shown(page) == pytest.approx(200, abs=3)


def test_nodata_is_clear_and_outlined_and_the_region_pointed_at_stands_out(browser):
    values = np.zeros((30, 45, 15), "f4")
    values[:, 15:], values[:, 30:] = 5, np.nan
    np.save("in.npy", values)
    with opened(browser, "in.npy", "-n", 2) as page:
        row = row_of_map(page, 300)
        assert row[601].tolist() == row[301].tolist() == YELLOW and not row[610:, 3].any()
        page.mouse.move(450, 300)
        row = row_of_map(page, 300)
        assert row[601].tolist() == row[301].tolist() == CYAN
        assert page.inner_text("#region").endswith("mean_13: 5\nand 2 more bands")


def test_the_score_is_drawn_where_it_chose_the_count(browser):
    with opened(browser, SAMPLES / "landsat.tif", "-n", "auto", "--preset", "cover") as page:
        chosen = page.input_value("#count")
        assert page.get_attribute("#scores circle", "cy") == "130"
        page.fill("#slider", "100")
        assert float(page.get_attribute("#scores circle", "cy")) < 100
        page.click("#best")
        assert page.input_value("#count") == chosen


def test_the_page_works_inside_a_notebooks_frame(browser, cat):
    page = browser.new_page()
    page.set_content(vqseg.merge_tree(cat)._repr_html_())
    expect(page.frame_locator("iframe").locator("#command")).to_have_text("Ask for 200 regions.")
    page.close()
