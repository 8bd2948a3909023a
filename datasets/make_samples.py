"""Writes the samples that this project made itself, except nuclei.tif. It needs NumPy, SciPy, pandas and tifffile."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tifffile
from scipy import ndimage

FOLDER = Path(__file__).parent / "samples"
rng = np.random.default_rng(0)


def on_landsat(name: str, kind: str, shapes: list[tuple[Any, dict[str, str]]]) -> None:
    """The shapes are in the columns and rows of landsat.tif."""

    def placed(pixels: Any) -> Any:
        return (np.array([288776.25, 9120760.75]) + (np.array(pixels) + 0.5) * [28.5, -28.5]).tolist()

    features = [
        {"type": "Feature", "properties": fields, "geometry": {"type": kind, "coordinates": placed(pixels)}}
        for pixels, fields in shapes
    ]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::31985"}}
    (FOLDER / name).write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}) + "\n")


on_landsat("district.geojson", "Polygon", [([[[20, 30], [290, 15], [310, 150], [220, 290], [30, 250], [20, 30]]], {})])
on_landsat("roads.geojson", "LineString", [([[215, 0], [238, 160], [205, 290]], {}), ([[0, 215], [238, 160]], {})])
COVER = {
    "sea": [[320, 220], [280, 320], [338, 120], [255, 300], [335, 330]],
    "forest": [[100, 100], [40, 35], [150, 140], [135, 15], [305, 20]],
    "town": [[265, 130], [170, 230], [280, 80], [140, 300], [60, 265]],
}
on_landsat("points.geojson", "Point", [(point, {"cover": name}) for name, own in COVER.items() for point in own])

groups = rng.integers(0, 4, 400)
age, income, online = (np.array([[27, 34, 52, 66], [31, 88, 74, 36], [80, 66, 27, 14]])[:, groups].T).T
customers = {
    "CustomerID": 10_001 + np.arange(400),
    "Region": rng.choice(["North", "South", "East", "West"], 400),
    "Age": (age + rng.normal(0, 4, 400)).astype(int),
    "Income": [f"${1000 * value:,.0f}" for value in income + rng.normal(0, 7, 400)],
    "Online": [f"{value:.0f}%" for value in np.clip(online + rng.normal(0, 7, 400), 0, 100)],
}
pd.DataFrame(customers).to_csv(FOLDER / "customers.csv", index=False, lineterminator="\n")

shape = 16, 96, 96
voxels = np.indices(shape).reshape(3, -1).T
centres = rng.random((30, 3)) * shape
squares = ((voxels[:, None] - centres) ** 2).sum(axis=2)
between = np.linalg.norm(centres[squares.argmin(axis=1), None] - centres, axis=2)
beyond = (squares - squares.min(axis=1, keepdims=True)) / (2 * between.clip(1e-9))
to_wall = np.where(between > 0, beyond, np.inf).min(axis=1)
walls = np.exp(-(to_wall**2) / 1.5).reshape(shape)
noisy = 200 * walls + 30 + ndimage.gaussian_filter(rng.normal(0, 110, shape), 1)
tifffile.imwrite(FOLDER / "membranes.tif", noisy.clip(0, 255).astype(np.uint8), imagej=True, metadata={"axes": "ZYX"})
