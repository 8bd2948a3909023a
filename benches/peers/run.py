"""Runs the suites, and puts each one's table between its two markers in docs/benchmarks.md."""

import argparse
import contextlib
import re
import sys
import tempfile
import warnings
from pathlib import Path

import applications
import codebooks
import deliverables
import indexes
import interfaces
import parcels
import presets
import quality
import regions
import tiles
from common import ROOT, Bench, Missing, markdown

QUICK = [
    *codebooks.SUITES,
    *indexes.SUITES,
    *regions.SUITES,
    *quality.SUITES,
    *parcels.SUITES,
    *presets.SUITES,
    *tiles.SUITES,
    *deliverables.SUITES,
    *applications.SUITES,
    *interfaces.SUITES,
]
SLOW = [
    *codebooks.SLOW_SUITES,
    *regions.SLOW_SUITES,
    *parcels.SLOW_SUITES,
    *tiles.SLOW_SUITES,
    *deliverables.SLOW_SUITES,
]
SUITES = {suite.__name__.replace("_", "-"): suite for suite in QUICK + SLOW}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"suites: {', '.join(SUITES)}")
    parser.add_argument("suites", nargs="*")
    parser.add_argument("--from", dest="source", type=lambda text: Path(text).resolve())
    parser.add_argument("--slow", action="store_true")
    arguments = parser.parse_args()
    for name in set(arguments.suites) - SUITES.keys():
        parser.error(f"there is no suite {name!r}; choose from {', '.join(SUITES)}")
    warnings.simplefilter("ignore")
    page, skipped = ROOT / "docs/benchmarks.md", 0
    for name in arguments.suites or [name for name, suite in SUITES.items() if arguments.slow or suite in QUICK]:
        print(f"\n{name}", flush=True)
        lines = [f"<!-- {name} -->"]
        try:
            with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder, contextlib.chdir(folder):
                for line in markdown(SUITES[name](Bench(arguments.source, arguments.slow))):
                    print(line, flush=True)
                    lines.append(line)
        except Missing as missing:
            print(f"skipped: {missing}")
            skipped += 1
            continue
        before, after = re.split(f"<!-- {name} -->.*?<!-- end -->", page.read_text(), flags=re.DOTALL)
        page.write_text(before + "\n".join([*lines, "<!-- end -->"]) + after)
    return int(skipped > 0)


if __name__ == "__main__":
    sys.exit(main())
