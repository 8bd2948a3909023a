"""Partitions data by least squared error: codebooks from vectors, and regions from pictures."""

import importlib
from typing import TYPE_CHECKING, Any

from ._codebook import Codebook, cluster_1d, palette
from ._core import VERSION as __version__
from ._regions import merge_graph, merge_tree, polygons, segment
from ._tree import Tree

if TYPE_CHECKING:
    from ._batches import MiniBatchKMeans
    from ._kmeans import KMeans
    from ._product import ProductQuantizer

__all__ = [
    "Codebook",
    "KMeans",
    "MiniBatchKMeans",
    "ProductQuantizer",
    "Tree",
    "__version__",
    "cluster_1d",
    "merge_graph",
    "merge_tree",
    "palette",
    "polygons",
    "segment",
]


def __getattr__(name: str) -> Any:
    """Imports scikit-learn, which takes a second, only for those who use it."""
    modules = {"KMeans": "._kmeans", "MiniBatchKMeans": "._batches", "ProductQuantizer": "._product"}
    if name in modules:
        return getattr(importlib.import_module(modules[name], __name__), name)
    raise AttributeError(f"module 'vqseg' has no attribute {name!r}")
