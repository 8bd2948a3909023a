"""The tree of all merges."""

import contextlib
import html
import tempfile
from os import PathLike
from pathlib import Path
from typing import Any

from . import _core
from ._described import Described
from ._grids import Grid, grid_of
from ._inputs import Array
from ._options import Costs, Counts, to_cuts, to_options
from ._pickles import from_format_1
from ._request import Request, Scene, moved, requested
from ._tables import to_columns, to_frame

_PAGE_OPENS_AT = 200


class Tree:
    """Every merge of a picture or graph, to be cut as often as you like. `merge_tree` and `merge_graph` make one.

    It keeps a reference to the image for `attributes` and refining, so do not change the image in between. In a
    notebook it shows itself as a page with a slider through the levels.
    """

    def __init__(self, native: _core.Tree, scene: Scene | None = None, grid: Grid | None = None) -> None:
        self._native = native
        self._grid = grid or Grid(self.shape)
        self._arrays = [] if scene is None else scene.arrays
        # The native tree holds what a preset chose, and its initial partition.
        options = {} if scene is None else scene.options
        self._options = {name: value for name, value in options.items() if name not in ("preset", "initial")}

    def __repr__(self) -> str:
        return f"<vqseg.Tree of shape {self.shape}, with {self.counts[0]} to {self.counts[1]} regions>"

    def _repr_html_(self) -> str | None:
        if len(self.shape) != 2 or not self._options:
            return None
        page = html.escape(self.page())
        return (
            f'<iframe sandbox="allow-scripts" style="width: 100%; height: 620px; border: 0" srcdoc="{page}"></iframe>'
        )

    def __getstate__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "tree.npz"))
            # An array is stored by its fields' names, so that a later release can give it more.
            state = {"options": self._options, "arrays": [each._asdict() for each in self._arrays]}
            return path.read_bytes(), state | {"format": 2, "grid": self._grid._asdict()}

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "tree.npz")).write_bytes(state[0])
            native = _core.Tree.load(path)
        if not isinstance(state[1], dict):
            Tree.__init__(self, native, *from_format_1(len(native.shape()) == 3, *state[1:]))
            return
        Tree.__init__(self, native, None, Grid(**state[1]["grid"]))
        self._options, self._arrays = state[1]["options"], [Described(**each) for each in state[1]["arrays"]]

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

    def cut(
        self,
        n_regions: Counts = None,
        *,
        max_cost: Costs = None,
        mean_size: Costs = None,
        refine: bool | None = None,
        classes: int | None = None,
        seed: int = 0,
    ) -> Any:
        """uint32 labels from 1, with 0 for nodata, at a count or before the first merge that costs more.

        A list gives nested levels along a last axis. With `refine`, border pixels then move to lower the error. The
        tree of a DataArray gives a DataArray, which with `classes` has each pixel's class as the coordinate `class`.
        """
        cuts, is_list = self._cuts(n_regions, max_cost, mean_size)
        if refine is None and self._options:
            refine = self._options.get("refine", self._native.refines())
        if "cuts" in cuts and not refine and classes is None and "where" not in self._options:
            return self._grid.labels(self._native.cut(to_options(**cuts)), None, is_list)
        with self._request(**cuts, refine=refine, classes=classes, seed=seed) as request:
            levels, _, of_labels, _ = _core.labels(request)
        return self._grid.labels(levels, of_labels, is_list)

    def attributes(
        self,
        n_regions: int | str | None = None,
        *,
        max_cost: float | None = None,
        mean_size: float | None = None,
        refine: bool | None = None,
        transform: Any = None,
        classes: int | None = None,
        seed: int = 0,
    ) -> dict[str, Array]:
        """One level's regions as columns, ready for `pandas.DataFrame`.

        `transform` is a rasterio `Affine` or a GDAL geotransform. Without it, lengths are in the units of a file or a
        DataArray, or else in pixels. `classes` clusters the regions' means into that many, as the column `class`.
        """
        cuts, is_list = self._cuts(n_regions, max_cost, mean_size)
        if is_list:
            raise ValueError("attributes are of one level; give one count or cost, not a list")
        with self._request(transform, **cuts, refine=refine, classes=classes, seed=seed) as request:
            return to_columns(_core.layers(request, False)[0][0])

    def polygons(
        self,
        n_regions: Counts = None,
        *,
        max_cost: Costs = None,
        mean_size: Costs = None,
        refine: bool | None = None,
        smooth: float | None = None,
        transform: Any = None,
        crs: Any = None,
        classes: int | None = None,
        seed: int = 0,
    ) -> Any:
        """The regions and their attributes as a GeoDataFrame. With `smooth`, outlines lose their stairs."""
        cuts, is_list = self._cuts(n_regions, max_cost, mean_size)
        with self._request(transform, crs, **cuts, refine=refine, smooth=smooth, classes=classes, seed=seed) as request:
            return to_frame(*_core.layers(request, True), is_list)

    def page(self, n_regions: int | str | None = None, *, rgb: tuple[int, int, int] | None = None) -> str:
        """The HTML of a page with a slider through the levels. It opens at `n_regions`, and shows the bands `rgb`."""
        usual = min(max(_PAGE_OPENS_AT, self.counts[0]), self.counts[1])
        cuts, _ = self._cuts(n_regions or usual, None, None)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "regions.html")
            with self._request(**cuts, refine=False, rgb=rgb, output=path) as request:
                _core.labels(request)
            return path.read_text("utf-8")

    def linkage(self) -> tuple[Array, Array]:
        """A SciPy linkage matrix, and the initial partition. The matrix's leaf `k` is the region with label `k + 1`.

        Heights are the merges' costs, raised to 0 where a criterion's can be negative. Under "variance", Ward's height
        in SciPy is `sqrt(2 * cost)`. Costs do not always rise, so use `cut` rather than SciPy's `fcluster`.
        """
        if self.counts[0] > 1:
            raise ValueError(f"the picture is in {self.counts[0]} pieces, and a linkage matrix needs one")
        initial, rows = self._native.linkage()
        return rows.reshape(-1, 4), initial.reshape(self.shape)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the `.npz` file that `vqseg segment --tree` and `Tree.load` read."""
        self._native.save(path, overwrite)

    @classmethod
    def load(cls, path: str | PathLike[str], image: Any = None, **options: Any) -> "Tree":
        """Reads a tree file. `attributes` and refining need the `image` that made it.

        The options are those of `merge_tree` that describe the image and its layers, such as `mask` and `boundaries`.
        """
        native = _core.Tree.load(path)
        if image is None:
            return cls(native)
        scene = Scene(image, options | {"volume": len(native.shape()) == 3})
        scene.load()
        with requested(scene.options, scene.arrays, native) as request:
            return cls(native, scene, grid_of(scene.axes, _core.check_tree(request)))

    def _cuts(self, n_regions: Counts, max_cost: Costs, mean_size: Costs) -> tuple[dict[str, Any], bool]:
        return to_cuts(n_regions, max_cost, mean_size, self._native.has_own_level() and bool(self._options))

    def _request(
        self, transform: Any = None, crs: Any = None, **options: Any
    ) -> contextlib.AbstractContextManager[Request]:
        if len(self.shape) == 1:
            raise ValueError("a graph's tree has no attributes, and cannot be refined")
        if not self._options:
            raise ValueError("this needs the tree's image; pass it to Tree.load")
        given = {name: value for name, value in options.items() if value is not None}
        return requested(self._options | given, moved(self._arrays, transform, crs), self._native)
