"""Codebooks without scikit-learn: searching one, one dimension, and a picture's palette."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._inputs import Array, Axes, aligned, computed
from ._vectors import to_data, training, unmasked, whole_number


class Codebook:
    """Codevectors, one a row, that are prepared once to be searched often, from any thread.

    With `cosine`, it compares by angle. It also takes a product quantiser's `codebooks_`, and then gives codes.
    """

    def __init__(self, codevectors: ArrayLike, *, cosine: bool = False) -> None:
        self.codevectors = np.array(unmasked(codevectors), np.float64, order="C")
        if self.codevectors.ndim not in ((2,) if cosine else (2, 3)):
            raise ValueError(f"a codebook has two axes, but this one has shape {self.codevectors.shape}")
        self.codevectors.flags.writeable = False
        self.cosine = bool(cosine)
        self._native = _core.Codebook(self.codevectors, self.cosine)

    def __getstate__(self) -> tuple[Array, bool]:
        return self.codevectors, self.cosine

    def __setstate__(self, state: tuple[Array, bool]) -> None:
        Codebook.__init__(self, state[0], cosine=state[1])

    def assign(self, vectors: ArrayLike) -> Array:
        """Each row's nearest codevector, exactly. Ties go to the lowest index."""
        rows = vectors if type(vectors) is np.ndarray else np.asarray(unmasked(vectors))
        if rows.ndim != 2 or rows.dtype.kind not in "buif":
            raise ValueError(f"vectors must be numbers with two axes, not {rows.dtype} of shape {rows.shape}")
        if len(rows) == 0:
            return np.empty((0, *self.codevectors.shape[:-2]), np.int32)
        return self._native.nearest(to_data(rows, None, False))


def cluster_1d(
    values: ArrayLike, n_clusters: int, *, sample_weight: ArrayLike | None = None, effort: str = "normal"
) -> tuple[Array, Array]:
    """The best of all divisions of some numbers into classes, or of each row of a table of numbers.

    Returns the ascending centres, and each value's label. With too few distinct values, the last centre repeats.
    """
    array = np.asarray(unmasked(values), np.float64)
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"values must have one or two axes and not be empty, but they have shape {array.shape}")
    if array.ndim == 2 and array.shape[1] == 1:
        raise ValueError("each row is divided on its own, but these rows have one value; pass values.ravel()")
    rows, size = aligned(np.atleast_2d(array)), whole_number("n_clusters", n_clusters)
    weights = None if sample_weight is None else aligned(np.broadcast_to(sample_weight, rows.shape), np.float64)
    centres, labels = np.empty((len(rows), size)), np.empty(rows.shape, np.int32)
    trained = _core.train_each_row(rows, weights, training(size, "auto", effort, 0, None))
    for row, (codebook, own) in enumerate(trained):
        order = codebook.ravel().argsort()
        centres[row], labels[row] = codebook.ravel()[order.take(range(size), mode="clip")], order.argsort()[own]
    return (centres, labels) if array.ndim == 2 else (centres[0], labels[0])


def _pixels(image: Any) -> Array:
    if hasattr(image, "getpalette") and image.mode in ("1", "P", "LA", "PA", "CMYK", "YCbCr", "HSV"):
        image = image.convert("RGBA")
    values = unmasked(computed(Axes(image, False, None).values[0]))
    if values.dtype != np.uint8:
        raise ValueError(f"a picture of uint8 is needed, not of {values.dtype}")
    return aligned(values)


def _in_hex(colors: Any) -> list[str]:
    def spelled(color: Any) -> str:
        return bytes([int(color)] * 3 if np.ndim(color) == 0 else [int(level) for level in color]).hex()

    return [c if isinstance(c, str) else spelled(c) for c in (colors.split(",") if isinstance(colors, str) else colors)]


def palette(
    image: Any,
    n_colors: int = 256,
    *,
    dither: bool = False,
    shared: bool = False,
    use: Any = None,
    keep: Any = (),
    method: str = "auto",
    effort: str = "normal",
    seed: int = 0,
    time_limit: float | None = None,
) -> tuple[Array, Any]:
    """Reduces a grey, RGB or RGBA picture of uint8, as `vqseg palette` does.

    Returns the colours, with as many channels as the picture, and each pixel's index. `colors[indices]` is the result.
    With `shared`, `image` is a list of pictures, and so are the indices. `use` is a whole palette, and `keep` lists
    colours that the palette must hold. A colour is a text such as "1A2B3C", or its levels.
    """
    images = list(image) if shared else [image]
    pictures = [_pixels(picture) for picture in images]
    if not pictures or (use is not None and len(keep)):
        raise ValueError("keep does not apply to a given palette" if pictures else "there are no pictures")
    options = training(whole_number("n_colors", n_colors), method, effort, seed, time_limit)
    colors, found = _core.palette(pictures, options, bool(dither), _in_hex(keep), None if use is None else _in_hex(use))
    needed = 4 if (colors[:, 3] < 255).any() else 3 if (colors[:, :2] != colors[:, 1:3]).any() else 1
    channels = max(needed, *(picture.shape[2] for picture in pictures))
    indices = [own.reshape(picture.shape[:2]) for own, picture in zip(found, pictures)]
    is_flat = channels == 1 and np.ndim(images[0]) == 2
    return colors[:, 0] if is_flat else colors[:, :channels], indices if shared else indices[0]
