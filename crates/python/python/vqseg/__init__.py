"""Partitions data by least squared error: codebooks from vectors, and regions from pictures."""

from typing import TYPE_CHECKING, Any

from ._codebook import Codebook, palette
from ._core import VERSION as __version__
from ._regions import merge_graph, merge_tree, polygons, segment
from ._tree import Tree

if TYPE_CHECKING:
    from ._kmeans import KMeans
    from ._product import ProductQuantizer

__all__ = [
    "Codebook",
    "KMeans",
    "ProductQuantizer",
    "Tree",
    "__version__",
    "merge_graph",
    "merge_tree",
    "palette",
    "polygons",
    "segment",
]


def __getattr__(name: str) -> Any:
    """Imports scikit-learn, which takes a second, only for those who use it."""
    if name == "KMeans":
        from ._kmeans import KMeans

        return KMeans
    if name == "ProductQuantizer":
        from ._product import ProductQuantizer

        return ProductQuantizer
    raise AttributeError(f"module 'vqseg' has no attribute {name!r}")
