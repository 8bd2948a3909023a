"""The interactive page, in headless Chromium."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLES, cli
from playwright.sync_api import expect, sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_shows_what_its_command_exports(cat):
    name = '="it\'s" <!--<script> $& /* data */.png'.replace("/", "|")
    Path("<").mkdir()
    path = shutil.copy(SAMPLES / "cat.png", f"</script>{name}")
    cli("segment", path, "-n", 300, "--criterion", "mumford-shah", "-o", "page.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page, problems = browser.new_page(viewport={"width": 902 + 332, "height": 600}), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        page.goto(Path("page.html").resolve().as_uri())
        expect(page.locator("#count")).to_have_value("300")
        assert page.inner_text("#title") == f"script>{name}"

        def drawing():
            return page.evaluate("document.getElementById('map').toDataURL()")

        drawings = [drawing()]
        page.fill("#slider", "400")
        drawings.append(drawing())
        level = cli(*shlex.split(page.inner_text("#command"))[1:], "-o", "labels.npy")["levels"][0]
        assert level["regions"] == int(page.input_value("#count")) != 300
        assert float(page.inner_text("#error")) == pytest.approx(level["sse"] / cat.size, 1e-4)

        page.mouse.move(2 * 200 + 1, 2 * 100 + 1)
        labels = np.load("labels.npy")
        assert page.inner_text("#region").startswith(
            f"id: {labels[100, 200]}\npixels: {np.sum(labels == labels[100, 200])}\n"
        )

        page.mouse.wheel(0, -100)
        page.check("[value=means]")
        assert len({*drawings, drawing()}) == 3 and not problems
        browser.close()
