"""The speed and quality of merging in tiles."""

from typing import Any

import cv2
import numpy as np
import vqseg
from common import (
    BINARY,
    ELEPHANTS,
    PHOTOS,
    Array,
    Bench,
    Table,
    border_length,
    command,
    release,
    serial_share,
    timed,
    times,
)
from quality import squared_error
from regions import FIELDS, pixels, with_higra

FOR_FIELDS = ["--tiled", "--criterion", "mumford-shah", "--min-size", 20, "-o", "labels.tif", "-o", "regions.gpkg"]


def quickest(*words: Any, **options: Any) -> float:
    return min(command(*words, **options)["wall"] for _ in range(2))


def tiles_speed(bench: Bench) -> Table:
    yield ["whole command, 200 pixels a region", "exact, seconds", "`--tiled`", "speed", "against 0.1.0's `--tiled`"]
    photo = bench.picture(ELEPHANTS)
    np.save("small.npy", photo[500:2548, 1500:3548])
    np.save("large.npy", photo)
    bench.write_mosaic("scene.tif", 2048)
    jobs = [("photo, 4 megapixels", "small.npy", 2048**2, "variance")]
    jobs += [("photo, 18 megapixels", "large.npy", pixels(photo), "variance")]
    names = ["variance", "mumford-shah", "baatz", "speckle"]
    jobs += [("4 bands, 4 megapixels", "scene.tif", 2048**2, criterion) for criterion in names]
    for name, path, size, criterion in jobs:
        words = ["segment", path, "-n", size // 200, "--criterion", criterion, "-o", "labels.tif"]
        exact = command(*words)["wall"]
        ours, before = (quickest(*words, "--tiled", binary=binary) for binary in (BINARY, release("0.1.0")))
        yield [f"{name}, `{criterion}`", f"{exact:.1f}", f"{ours:.2f}", times(exact / ours), times(before / ours)]


def with_opencv(photo: Array, count: int) -> Array:
    lab = cv2.cvtColor(photo, cv2.COLOR_RGB2Lab)
    slic = cv2.ximgproc.createSuperpixelSLIC(lab, cv2.ximgproc.SLIC, round((pixels(photo) / count) ** 0.5))
    slic.iterate(10)
    slic.enforceLabelConnectivity()
    return np.asarray(slic.getLabels())


def tiles_peers(bench: Bench) -> Table:
    yield ["a photo of 1 megapixel, in Python", "`tiled=True`, seconds", "against Higra", "against OpenCV's SLIC"]
    photo = bench.megapixel()
    higra = timed(with_higra, photo)[1]
    for count in 500, 5000:
        ours, slic = timed(vqseg.segment, photo, count, tiled=True)[1], timed(with_opencv, photo, count)[1]
        yield [f"{count:,} regions", f"{ours:.3f}", times(higra / ours), times(slic / ours)]


def on_seams(labels: Array, side: int) -> int:
    return int(sum((each[side::side] != each[side - 1 : -1 : side]).sum() for each in (labels, labels.T)))


def tiles_quality(bench: Bench) -> Table:
    kinds = [(criterion, size) for criterion in ("variance", "mumford-shah") for size in (200, 2000)]
    yield ["error, border length, borders on seams", *(f"`{name}`, {size:,} pixels a region" for name, size in kinds)]
    scenes = [FIELDS, "scenes/blue_marble.jpg", "scenes/dem_nz_float_nan.tif", "scenes/sar_umbra_yasur.tif"]
    for name in [*PHOTOS[1::2], *scenes]:
        picture, cells = bench.picture(name), []
        trees = {criterion: vqseg.merge_tree(picture, criterion=criterion) for criterion, _ in kinds[::2]}
        for criterion, size in kinds:
            count = pixels(picture) // size
            exact = trees[criterion].cut(count)
            # Small tiles give enough seams to count.
            usual, small = (vqseg.segment(picture, count, criterion=criterion, tile_size=side) for side in (512, 128))
            errors = [squared_error(picture[exact > 0][:, None], labels[exact > 0]) for labels in (usual, exact)]
            ratios = [errors[0] / errors[1], border_length(usual) / border_length(exact)]
            ratios.append(on_seams(small, 128) / on_seams(exact, 128))
            cells.append(", ".join(f"{ratio - 1:+.{int(index == 0)}%}" for index, ratio in enumerate(ratios)))
        yield [bench.path(name).stem, *cells]


def mosaics(bench: Bench) -> Table:
    yield ["four bands, a third sea", "seconds", "µs a pixel", "peak GiB", "serial share"]

    def row(name: str, side: int, *more: str, **options: Any) -> list[str]:
        count = round(100_000 * (side / 10_980) ** 2)
        run = command("segment", "in.tif", *FOR_FIELDS, "-n", count, "--threads", 2, *more, **options)
        figures = [f"{run['wall']:.1f}", f"{1e6 * run['wall'] / side**2:.3f}", f"{run['peak'] / 2**30:.2f}"]
        return [name, *figures, f"{serial_share(run):.0%}"]

    bench.write_mosaic("in.tif", 10_980, sea=1 / 3)
    yield row("10,980 × 10,980, release 0.1.0", 10_980, binary=release("0.1.0"))
    yield row("10,980 × 10,980", 10_980)
    yield row("10,980 × 10,980, with `--refine`", 10_980, "--refine")
    bench.write_mosaic("in.tif", 31_623, sea=1 / 3)
    yield row("a gigapixel", 31_623)


SUITES = [tiles_speed, tiles_peers, tiles_quality]
SLOW_SUITES = [mosaics]
