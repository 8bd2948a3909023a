"""The tree of all merges."""

import tempfile
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._inputs import Array, Image, to_picture
from ._request import Costs, Counts, Request, is_list, place_of, to_cuts, to_options
from ._tables import to_columns, to_frame, to_labels


class Tree:
    """Every merge of a picture or graph, to be cut as often as you like. `merge_tree` and `merge_graph` make one.

    It keeps a reference to the image for `attributes` and refining, so do not change the image in between.
    """

    def __init__(self, native: _core.Tree, image: Image | None, place: dict[str, Any] | None = None) -> None:
        self._native = native
        self._image = image
        self._place = place or {}

    def __repr__(self) -> str:
        return f"<vqseg.Tree of shape {self.shape}, with {self.counts[0]} to {self.counts[1]} regions>"

    def __getstate__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "tree.npz"))
            return path.read_bytes(), self._image, self._place

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        stored, self._image = state[:2]
        # Pickles of the first format end after the image.
        self._place = state[2] if len(state) > 2 else {}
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
        options = to_options(to_cuts(n_regions, max_cost), refine=refine)
        levels = _core.labels(self._request(options))[1] if refine else self._native.cut(options)
        return to_labels(self.shape, levels, is_list(n_regions, max_cost))

    def attributes(
        self,
        n_regions: int | None = None,
        *,
        max_cost: float | None = None,
        refine: bool = False,
        transform: Any = None,
        classes: int | None = None,
        seed: int = 0,
    ) -> dict[str, Array]:
        """One level's regions as columns, ready for `pandas.DataFrame`.

        `transform` is a rasterio `Affine` or a GDAL geotransform. Without it, lengths are in pixels.
        `classes` clusters the regions' means into that many, as the column `class`.
        """
        if is_list(n_regions, max_cost):
            raise ValueError("attributes are of one level; give one count or cost, not a list")
        options = to_options(to_cuts(n_regions, max_cost), refine=refine, classes=classes, seed=seed)
        return to_columns(_core.layers(self._request(options, **place_of(None, transform, None)), False)[0][0])

    def polygons(
        self,
        n_regions: Counts = None,
        *,
        max_cost: Costs = None,
        refine: bool = False,
        transform: Any = None,
        crs: Any = None,
        classes: int | None = None,
        seed: int = 0,
    ) -> Any:
        """The regions and their attributes as a GeoDataFrame. A DataArray's own transform and CRS are the defaults."""
        options = to_options(to_cuts(n_regions, max_cost), refine=refine, classes=classes, seed=seed)
        given = {name: value for name, value in place_of(None, transform, crs).items() if value is not None}
        layers = _core.layers(self._request(options, **self._place | given), True)
        return to_frame(*layers, is_list(n_regions, max_cost))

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
        if image is None:
            return cls(native, None)
        checked = to_picture(
            image, volume=volume, channel_axis=channel_axis, mask=mask, nodata=nodata, boundaries=boundaries
        ).image()
        native.check(checked.rasters())
        return cls(native, checked, place_of(image, None, None))

    def _request(self, options: str, **place: Any) -> Request:
        if len(self.shape) == 1:
            raise ValueError("a graph's tree has no attributes, and cannot be refined")
        if self._image is None:
            raise ValueError("this needs the tree's image; pass it to Tree.load")
        return Request(options, self._image._replace(initial=None).rasters(), self._native, **place)
