"""VQSEG names the binary to test. VQSEG_DATA, if set, is a folder of real scenes to check as well."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "datasets/samples"
BINARY = Path(os.environ.get("VQSEG", ROOT / "target/debug/vqseg")).resolve()
DATA = Path(os.environ["VQSEG_DATA"]).resolve() if "VQSEG_DATA" in os.environ else None


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words):
    return subprocess.run([BINARY, *map(str, words)], capture_output=True, text=True, timeout=300)


def cli(*words):
    """The summary of a command that must succeed."""
    result = run(*words, "--json", "--overwrite")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*words):
    result = run(*words)
    assert result.returncode in (1, 2) and result.stderr.startswith("error: "), result
    return result.stderr


@pytest.fixture(scope="session")
def cat():
    return np.array(Image.open(SAMPLES / "cat.png"))


def same_partition(a, b):
    return len(np.unique(np.stack([a.ravel(), b.ravel()]), axis=1).T) == len(np.unique(a)) == len(np.unique(b))
