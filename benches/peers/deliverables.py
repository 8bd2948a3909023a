"""The steps between a download and a deliverable."""

import subprocess

import geopandas
import numpy as np
import shapely
import vqseg
from common import Bench, Table, command, timed, times
from regions import FIELDS


def smoothing(bench: Bench) -> Table:
    yield ["`--smooth 1`", "vertices left", "by `coverage_simplify`", "its time / ours"]
    scene = np.pad(bench.picture(FIELDS), [(0, 1100), (0, 900), (0, 0)], "symmetric")
    for name, picture, preset in [("fields", scene, "cover"), ("a photo", bench.megapixel(), None)]:
        tree = vqseg.merge_tree(picture, preset=preset)
        for count in 1000, 10_000:
            stairs = tree.polygons(count)
            ours, our_time = timed(tree.polygons, count, smooth=1)
            # This tolerance leaves about as many vertices.
            theirs, their_time = timed(shapely.coverage_simplify, stairs.geometry.values, 1.5)
            before, *after = (
                shapely.get_num_coordinates(each).sum() for each in (stairs.geometry, ours.geometry, theirs)
            )
            # Our time is that of the whole call, with cutting, tracing and attributes.
            yield [
                f"{name}, {count:,} regions",
                *(f"{left / before:.0%}" for left in after),
                times(their_time / our_time),
            ]


def steps(bench: Bench) -> Table:
    side, rng = 10_980, np.random.default_rng(0)
    bench.write_mosaic("in.tif", side, sea=1 / 3)

    def save(name: str, shapes: list[shapely.Geometry]) -> None:
        placed = shapely.transform(np.array(shapes), lambda points: points * [10, -10] + [3e5, 5.4e6])
        geopandas.GeoSeries(placed, crs=32633).to_crs(4326).to_file(name)

    def gdal(line: str) -> None:
        subprocess.run(line.split(), check=True, capture_output=True)

    save("farm.geojson", [shapely.Point(side / 2, side / 2).buffer(0.7 * side, 500)])
    save(
        "roads.gpkg",
        [shapely.LineString(rng.uniform(0, side, 2) + rng.normal(0, 30, (20, 2)).cumsum(0)) for _ in range(3000)],
    )
    save("points.gpkg", list(shapely.points(rng.uniform(0, side, (50_000, 2)))))
    gdal("gdal_translate -b 1 -outsize 50% 50% -ot Byte -scale 0 3000 0 11 -co COMPRESS=DEFLATE in.tif classes.tif")
    gdal("gdalwarp -t_srs EPSG:4326 -ts 3600 3600 -ot Float32 classes.tif dem.tif")
    halves = [f"half{first}.tif" for first in (0, 5000)]
    for name, span in zip(halves, ("0 0 5000", "5000 0 5980"), strict=True):
        gdal(f"gdal_translate -srcwin {span} {side} -co TILED=YES -co COMPRESS=DEFLATE -co NUM_THREADS=2 in.tif {name}")

    plain = "--criterion mumford-shah --min-size 30"
    usual = f"in.tif {plain} -n 100000 -o out.gpkg"
    base = command("segment", "--tiled", *usual.split())
    yield ["10,980 × 10,980 in tiles", "seconds", "added time / the merging's", "peak GiB"]
    jobs = {
        "`mumford-shah` to a GeoPackage": usual,
        "`--preset cover`": usual.replace(plain, "--preset cover"),
        "a mosaic of two files": usual.replace("in.tif", " ".join(halves)),
        "`--clip`": f"{usual} --clip farm.geojson",
        "`--exclude`, at 20 m": f"{usual} --exclude classes.tif=8,9,10",
        "`--boundaries`, 3,000 roads": f"{usual} --boundaries roads.gpkg",
        "`--seeds`, 50,000 points": f"{usual} --seeds points.gpkg",
        "`--index`": f"{usual} --index ndvi=4,3",
        "`--measure`, in another CRS": f"{usual} --measure height=dem.tif",
        "`--smooth 1`": f"{usual} --smooth 1",
        "`-n auto`": usual.replace("100000", "auto"),
        "FlatGeobuf": usual.replace("gpkg", "fgb"),
    }
    for name, line in jobs.items():
        run = base if line == usual else command("segment", "--tiled", *line.split())
        added = (run["wall"] - base["wall"]) / base["seconds"]["compute"]
        yield [name, f"{run['wall']:.1f}", "" if run is base else f"{added:.2f}", f"{run['peak'] / 2**30:.2f}"]


SUITES = [smoothing]
SLOW_SUITES = [steps]
