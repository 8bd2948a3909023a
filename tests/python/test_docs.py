"""Every Python example in the docs runs."""

import re
import shutil

import pytest
from conftest import ROOT, SAMPLES

PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page):
    shutil.copytree(SAMPLES, "datasets/samples")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)), {})
