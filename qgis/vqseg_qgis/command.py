"""Running the command, with progress and cancelling."""

import json
import os
import subprocess
import threading
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProcessingException

# For each stage, the share of the progress bar at which it begins and ends.
STAGES = {"Merging": (5, 65), "Refining": (70, 80), "Measuring": (80, 90), "Smoothing": (90, 90), "Writing": (95, 95)}


def run(words: list[str], feedback: Any) -> dict[str, Any]:
    """The command's summary, which is empty if it was cancelled."""
    # On macOS, GDAL's programs lie only inside QGIS's own folder.
    path = os.pathsep.join([os.environ.get("PATH", ""), str(Path(QgsApplication.prefixPath(), "bin"))])
    process = subprocess.Popen(
        [*words, "--json", "--progress", "--overwrite"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env={**os.environ, "PATH": path},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    finished = threading.Event()

    def stop_if_cancelled() -> None:
        while not finished.wait(0.1):
            if feedback.isCanceled():
                process.terminate()

    threading.Thread(target=stop_if_cancelled, daemon=True).start()
    try:
        problems = [line.strip() for line in process.stderr or [] if not _show(line, feedback)]
        summary, _ = process.communicate()
    finally:
        finished.set()
    if feedback.isCanceled():
        return {}
    if process.returncode:
        raise QgsProcessingException(" ".join(problems).removeprefix("error: "))
    return dict(json.loads(summary))


def _show(line: str, feedback: Any) -> bool:
    """Passes on progress and notices, and returns whether the line was one of those."""
    if line.startswith("{"):
        progress = json.loads(line)
        start, end = STAGES.get(progress["stage"], (0, 0))
        feedback.setProgress(max(feedback.progress(), start + (end - start) * progress["percent"] / 100))
        if progress["percent"] == 0:
            feedback.setProgressText(progress["stage"])
    elif line.startswith("note: "):
        feedback.pushWarning(line.removeprefix("note: ").strip())
    return line.startswith(("{", "note: "))
