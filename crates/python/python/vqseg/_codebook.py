"""Codebooks without scikit-learn: searching one, and a picture's palette."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._inputs import Array, Axes, aligned, computed
from ._vectors import to_data, training, unmasked, whole_number


class Codebook:
    """Codevectors, one a row, that are prepared once to be searched often. With `cosine`, it compares by angle."""

    def __init__(self, codevectors: ArrayLike, *, cosine: bool = False) -> None:
        self.codevectors = np.array(unmasked(codevectors), np.float64, order="C")
        if self.codevectors.ndim != 2:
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
        rows = np.asarray(unmasked(vectors))
        if rows.ndim != 2 or rows.dtype.kind not in "buif":
            raise ValueError(f"vectors must be numbers with two axes, not {rows.dtype} of shape {rows.shape}")
        return self._native.nearest(to_data(rows, None, False)).view(np.int32) if len(rows) else np.empty(0, np.int32)


def palette(
    image: Any,
    n_colors: int = 256,
    *,
    dither: bool = False,
    method: str = "auto",
    effort: str = "normal",
    seed: int = 0,
    time_limit: float | None = None,
) -> tuple[Array, Array]:
    """Reduces a grey, RGB or RGBA picture of uint8, as `vqseg palette` does.

    Returns the colours, with as many channels as the picture, and each pixel's index. `colors[indices]` is the result.
    """
    if hasattr(image, "getpalette") and image.mode in ("1", "P", "LA", "PA", "CMYK", "YCbCr", "HSV"):
        image = image.convert("RGBA")
    values = unmasked(computed(Axes(image, False, None).values[0]))
    if values.dtype != np.uint8:
        raise ValueError(f"a picture of uint8 is needed, not of {values.dtype}")
    options = training(whole_number("n_colors", n_colors), method, effort, seed, time_limit)
    colors, indices = _core.palette(aligned(values), options, bool(dither))
    return colors[:, 0] if np.ndim(image) == 2 else colors[:, : values.shape[2]], indices.reshape(values.shape[:2])
