"""The tree of all merges."""

import tempfile
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._inputs import Array, Costs, Counts, Image, bands_last, to_cuts, to_image, warn_of_unmet_counts


class Tree:
    """Every merge of a picture or graph, to be cut as often as you like. `merge_tree` and `merge_graph` make one.

    It keeps a reference to the image for `attributes` and refining, so do not change the image in between.
    """

    def __init__(self, native: _core.Tree, image: Image | None) -> None:
        self._native, self._image = native, image

    def __repr__(self) -> str:
        return f"<vqseg.Tree of shape {self.shape}, with {self.counts[0]} to {self.counts[1]} regions>"

    def __getstate__(self) -> tuple[bytes, Image | None]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "tree.npz"))
            return path.read_bytes(), self._image

    def __setstate__(self, state: tuple[bytes, Image | None]) -> None:
        stored, self._image = state
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "tree.npz")).write_bytes(stored)
            self._native = _core.Tree.load(path)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a cut's labels."""
        return tuple(self._native.shape())

    @property
    def costs(self) -> Array:
        """Each merge's cost, in order. A jump near the end suggests a count."""
        return self._native.costs()

    @property
    def counts(self) -> tuple[int, int]:
        """The fewest and the most regions that a cut can have."""
        return self._native.counts()

    def cut(self, n_regions: Counts = None, *, max_cost: Costs = None, refine: bool = False) -> Array:
        """uint32 labels from 1, with 0 for nodata, at a count or before the first merge that costs more.

        A list gives nested levels along a last axis. With `refine`, border pixels then move to lower the error.
        """
        cuts, is_list = to_cuts(n_regions, max_cost)
        levels = self._native.cut(cuts, self._need_image() if refine else None)
        warn_of_unmet_counts(cuts, [count for _, count in levels])
        labels = [flat.reshape(self.shape) for flat, _ in levels]
        return np.stack(labels, axis=-1) if is_list else labels[0]

    def attributes(
        self,
        n_regions: int | None = None,
        *,
        max_cost: float | None = None,
        refine: bool = False,
        transform: Any = None,
    ) -> dict[str, Array]:
        """One level's regions as columns, ready for `pandas.DataFrame`.

        `transform` is a rasterio `Affine` or a GDAL geotransform. Without it, lengths are in pixels.
        """
        labels = self.cut(n_regions, max_cost=max_cost, refine=refine)
        if labels.shape != self.shape:
            raise ValueError("attributes are of one level; give one count or cost, not a list")
        numbers: Sequence[float] = (0, 1, 0, 0, 0, 1) if transform is None else transform
        numbers = transform.to_gdal() if hasattr(transform, "to_gdal") else numbers
        columns = self._native.attributes(self._need_image(), labels.ravel(), numbers)
        return {
            name: values.astype(np.int64) if whole else values for name, whole, values in columns if name != "parent"
        }

    def linkage(self) -> tuple[Array, Array]:
        """A SciPy linkage matrix, and the initial partition. The matrix's leaf `k` is the region with label `k + 1`.

        Heights are the merges' costs. They do not always rise, so use `cut` rather than SciPy's `fcluster`.
        """
        if self.counts[0] > 1:
            raise ValueError(f"the picture is in {self.counts[0]} pieces, and a linkage matrix needs one")
        initial, rows = self._native.linkage()
        return rows.reshape(-1, 4), initial.reshape(self.shape)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the `.npz` file that `vqseg segment --tree` and `Tree.load` read."""
        self._native.save(path, overwrite)

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        image: ArrayLike | None = None,
        *,
        channel_axis: int | None = None,
        mask: ArrayLike | None = None,
        nodata: float | None = None,
        boundaries: ArrayLike | None = None,
    ) -> "Tree":
        """Reads a tree file. `attributes` and refining need the `image`, and any `boundaries`, that made it."""
        native = _core.Tree.load(path)
        volume = len(native.shape()) == 3
        checked = None
        if image is not None:
            checked = to_image(bands_last(np.asanyarray(image), channel_axis, volume), mask, nodata, None, boundaries)
            native.check(checked)
        return cls(native, checked)

    def _need_image(self) -> Image:
        if len(self.shape) == 1:
            raise ValueError("a graph's tree has no attributes, and cannot be refined")
        if self._image is None:
            raise ValueError("this needs the tree's image; pass it to Tree.load")
        return self._image
