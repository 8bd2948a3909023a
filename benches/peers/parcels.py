"""Fields against real parcels, and a whole Sentinel-2 tile to field polygons."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import rasterio
import vqseg
from common import Array, Bench, Missing, Table, command, release, serial_share, timed, times
from skimage import filters, morphology, segmentation

SITES = ["coast", "magdeburg", "denmark"]
# Parcels with fewer pixels are slivers at a site's edge.
SMALLEST_PARCEL = 10


class Site:
    def __init__(self, bench: Bench, name: str) -> None:
        self.folder = bench.path(f"fields/{name}")
        self.files = sorted(self.folder.glob("s*.tif"))
        bands = np.ma.concatenate([read(file) for file in self.files])
        self.valid = ~np.ma.getmaskarray(bands).any(axis=0)
        self.picture = np.where(self.valid, bands.data, np.ma.median(bands, axis=(1, 2)).data[:, None, None])
        self.picture = np.ascontiguousarray(np.moveaxis(self.picture, 0, -1), np.float32)
        self.parcels = np.zeros(self.valid.shape, np.int64)
        for file in sorted(self.folder.glob("truth*.tif")):
            more = read(file).data[0].astype(np.int64)
            self.parcels = np.where(more > 0, more + self.parcels.max(), self.parcels)

    def scores(self, labels: Array) -> tuple[float, float]:
        """Each parcel's best intersection over union, averaged, and F1 among the regions that lie mostly in parcels."""
        labels = np.asarray(labels, np.int64)
        inside = self.parcels > 0
        (parcel, region), shared = np.unique([self.parcels[inside], labels[inside]], axis=1, return_counts=True)
        parcel, region, shared = (each[region > 0] for each in (parcel, region, shared))
        of_parcels, of_regions = np.bincount(self.parcels[inside]), np.bincount(labels.ravel())
        best = np.zeros(len(of_parcels))
        np.maximum.at(best, parcel, shared / (of_parcels[parcel] + of_regions[region] - shared))
        best = best[of_parcels >= SMALLEST_PARCEL]
        claimed = np.bincount(region, shared, len(of_regions)) > of_regions / 2
        return best.mean(), 2 * (best > 0.5).sum() / (len(best) + claimed.sum())


def read(path: Path) -> np.ma.MaskedArray:
    with rasterio.open(path) as file:
        return np.ma.array(file.read(masked=True))


def with_watershed(picture: Array, depths: list[float]) -> Iterator[Array]:
    """A watershed of the bands' Sobel gradient, from the minima of each depth, or with 0 from all."""
    bands = np.moveaxis(picture, -1, 0).astype(np.float32)
    gradient = np.mean([filters.sobel(band / band.std()) for band in bands], axis=0)
    for depth in depths:
        minima = morphology.label(morphology.h_minima(gradient, depth)) if depth else None
        yield segmentation.watershed(gradient, minima)


def with_shepherd(picture: Array, clusters: int, size: int) -> Array:
    try:
        from pyshepseg import shepseg
    except ImportError:
        raise Missing("pyshepseg is missing; see datasets/README.md") from None
    bands = np.ascontiguousarray(np.moveaxis(picture, -1, 0).clip(0), np.uint16)
    result = shepseg.doShepherdSegmentation(bands, numClusters=clusters, minSegmentSize=size, fixedKMeansInit=True)
    return np.asarray(result.segimg)


def with_grass(picture: Array, thresholds: list[float]) -> list[tuple[Array, float]]:
    """i.segment's labels for each threshold, and its time without importing and exporting."""
    if not shutil.which("grass"):
        raise Missing("GRASS is missing; see datasets/README.md")
    rows, columns, bands = picture.shape
    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 3e5, 0, -10, 5.4e6)}
    with rasterio.open("grass.tif", "w", "GTiff", columns, rows, bands, dtype=picture.dtype, **grid) as file:
        file.write(np.moveaxis(picture, -1, 0))
    lines = ["set -e", "r.in.gdal grass.tif output=scene", "g.region raster=$(g.list raster | head -1)"]
    for index, threshold in enumerate(thresholds):
        segment = f"i.segment group=scene output=s{index} threshold={threshold} minsize=30 memory=4000"
        lines.append(f"/usr/bin/time -f %e -o seconds{index} {segment}")
        lines.append(f"r.out.gdal -c --overwrite input=s{index} output=grass{index}.tif type=Int32")
    script = ["bash", "-c", "\n".join(lines)]
    subprocess.run(["grass", "--tmp-location", "grass.tif", "--exec", *script], check=True, capture_output=True)
    results = range(len(thresholds))
    return [(read(Path(f"grass{at}.tif")).filled(0)[0], float(Path(f"seconds{at}").read_text())) for at in results]


def by_the_command(site: Site, *options: str) -> list[Array]:
    command("segment", *site.files, *options, "-o", "labels.npy")
    return [np.load("labels.npy")]


def parcels(bench: Bench) -> Table:
    sites = [Site(bench, name) for name in SITES]
    shepherd = [(clusters, size) for clusters in (15, 60) for size in (30, 100)]
    methods: dict[str, Callable[[Site], list[Array]]] = {
        "`--preset fields`, with no other option": lambda site: by_the_command(site, "--preset", "fields"),
        "`--preset cover -n auto`": lambda site: by_the_command(site, "--preset", "cover", "-n", "auto"),
        "eCognition, as published": lambda site: [read(path).filled(0)[0] for path in site.folder.glob("ecog*.tif")],
        "scikit-image's watershed": lambda site: list(with_watershed(site.picture, [0.01, 0.02, 0.04, 0.08])),
        "pyshepseg": lambda site: [with_shepherd(site.picture, *each) for each in shepherd],
        "GRASS's i.segment": lambda site: [labels for labels, _ in with_grass(site.picture, [0.02, 0.05, 0.1])],
    }
    yield ["mean IoU", "coast", "Magdeburg", "Denmark", "mean F1"]
    for name, method in methods.items():
        best = [max(map(site.scores, method(site)), default=None) for site in sites]
        f1 = np.mean([each[1] for each in best if each])
        yield [name, *(f"{each[0]:.3f}" if each else "" for each in best), f"{f1:.2f}"]


def parcels_disturbed(bench: Bench) -> Table:
    def beside_sea(site: Site) -> Array:
        # Water is about as dark as the darkest land, and far darker in the near infrared, which is every fourth band.
        darkest = np.percentile(site.picture[site.valid], 1, axis=0)
        water = darkest * np.where(np.arange(len(darkest)) % 4 == 3, 0.1, 0.9)
        return np.hstack([site.picture, water + np.random.default_rng(0).normal(0, 8, site.picture.shape)])

    def under_cloud(site: Site) -> Array:
        rows, columns = np.indices(site.valid.shape)
        cover = np.clip(2 - np.hypot(rows - rows.mean(), columns - columns.mean()) / 10, 0, 1)[..., None]
        return site.picture + cover * (7000 - site.picture) * (np.arange(site.picture.shape[2]) < 4)

    def iou(site: Site, picture: Array) -> float:
        columns = site.valid.shape[1]
        mask = np.pad(site.valid, [(0, 0), (0, picture.shape[1] - columns)], constant_values=True)
        return site.scores(vqseg.segment(picture, preset="fields", mask=mask)[:, :columns])[0]

    sites = [Site(bench, name) for name in SITES]
    changes: dict[str, Callable[[Site], Array]] = {
        "beside as much sea as land": beside_sea,
        "with a missed cloud, 400 m across, on one date": under_cloud,
        "with 1,000 added to every value": lambda site: site.picture + 1000,
    }
    yield ["change in IoU", "coast", "Magdeburg", "Denmark"]
    for name, change in changes.items():
        yield [name, *(f"{iou(site, change(site)) - iou(site, site.picture):+.3f}" for site in sites)]


def fields_speed(bench: Bench) -> Table:
    bench.write_mosaic("in.tif", 1500)
    picture = np.ascontiguousarray(np.moveaxis(read(Path("in.tif")).data, 0, -1))
    with_shepherd(picture[:400, :400], 15, 30)
    ours = timed(vqseg.segment, picture, preset="fields")[1]
    peers = {
        "scikit-image's watershed, from all minima": timed(lambda: list(with_watershed(picture, [0])))[1],
        "pyshepseg, once it is compiled": timed(with_shepherd, picture, 15, 30)[1],
        "GRASS's i.segment": with_grass(picture, [0.05])[0][1],
    }
    yield ["1,500 × 1,500 pixels of four bands to labels", "seconds", "/ ours"]
    for name, seconds in ({'`preset="fields"`': ours} | peers).items():
        yield [name, f"{seconds:.2f}", times(seconds / ours)]


def fields_tile(bench: Bench) -> Table:
    bench.write_mosaic("in.tif", 10_980, sea=1 / 3)
    words = ["segment", "in.tif", "--preset", "fields", "--smooth", 1, "--threads", 2, "-o", "fields.gpkg"]
    runs = {
        "`--preset fields --smooth 1`": command(*words),
        "0.2.0, with `--tiled -n auto`": command(*words, "--tiled", "-n", "auto", binary=release("0.2.0")),
    }
    yield ["10,980 × 10,980 to a GeoPackage", "polygons", "seconds", "peak GiB", "serial share"]
    for name, run in runs.items():
        figures = [f"{run['levels'][0]['regions']:,}", f"{run['wall']:.1f}", f"{run['peak'] / 2**30:.2f}"]
        yield [name, *figures, f"{serial_share(run):.0%}"]


SUITES = [parcels_disturbed]
SLOW_SUITES = [parcels, fields_speed, fields_tile]
