"""A native job's levels as arrays and tables."""

from typing import Any

import numpy as np

from ._inputs import Array, extra


def to_columns(layer: Any) -> dict[str, Array]:
    """Of a level that stands alone, and so has no parents."""
    # A region without a seed, or within no one feature, has 0.
    return {
        name: np.nan_to_num(values).astype(np.int64) if whole else values
        for name, whole, values in layer[0]
        if name != "parent"
    }


def to_frame(layers: list[Any], crs: str | None, is_list: bool) -> Any:
    """A GeoDataFrame. Several levels are told apart by a `level` column, as in GeoJSON."""
    with extra("gis"):
        import geopandas
        import pandas as pd
        import shapely

    frames = []
    for level, layer in enumerate(layers, 1):
        columns, corners, ends, is_multipart = layer
        if len(corners) == 0:
            raise ValueError("a volume has no polygons")
        kind = shapely.GeometryType.MULTIPOLYGON if is_multipart else shapely.GeometryType.POLYGON
        geometry = shapely.from_ragged_array(kind, corners, tuple(ends if is_multipart else ends[:2]))
        nullable = {name: pd.array(values, "Int64") if whole else values for name, whole, values in columns}
        table = {"level": level} | nullable if is_list else to_columns(layer)
        frames.append(geopandas.GeoDataFrame(table, geometry=geometry, crs=crs))
    return pd.concat(frames, ignore_index=True)
