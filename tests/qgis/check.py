"""Installs the packed plug-in in a new profile, and runs it. Arguments: the archive, and the command's folder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

archive, binaries = (Path(argument).resolve() for argument in sys.argv[1:])
home = tempfile.TemporaryDirectory()
# QGIS writes statistics beside a raster.
scene = shutil.copy("datasets/samples/landsat.tif", home.name)
os.chdir(home.name)
os.environ.update(HOME=home.name, XDG_DATA_HOME=home.name, XDG_RUNTIME_DIR=home.name, QT_QPA_PLATFORM="offscreen")
os.environ["PATH"] = os.pathsep.join([str(binaries), "/usr/bin", "/bin"])
plugins = Path(home.name, "QGIS/QGIS3/profiles/default/python/plugins")
zipfile.ZipFile(archive).extractall(plugins)


def qgis_process(*words):
    # Debian 12's wrapper passes an option that this version of the program does not know.
    program = shutil.which("qgis_process.bin") or "qgis_process"
    return subprocess.run([program, *words], capture_output=True, text=True)


def through_qgis_process():
    assert qgis_process("plugins", "enable", "vqseg_qgis").returncode == 0
    corners = gdal.Info(scene, format="json")["wgs84Extent"]["coordinates"][0]
    farm = {"type": "Polygon", "coordinates": [[*corners[:3], corners[0]]]}
    Path("my farm.geojson").write_text(json.dumps(farm))
    given = [f"INPUT={scene}", "REGIONS=40", "CLIP=my farm.geojson", "EXTRA=--index ndvi=4,3"]
    result = qgis_process("run", "vqseg:segment", "--", *given, "OUTPUT=out.gpkg", "LABELS=out.tif")
    assert result.returncode == 0 and "Merging" in result.stdout, result
    package = ogr.Open("out.gpkg")
    assert package.GetLayer().GetFeatureCount() == 40 and -1 < next(iter(package.GetLayer()))["ndvi_mean"] < 1
    labels = gdal.Open("out.tif").ReadAsArray()
    assert labels.max() == 40 and 0.45 < (labels > 0).mean() < 0.55
    result = qgis_process("run", "vqseg:segment", "--", f"INPUT={scene}", "EXTRA=--index a=1,9", "OUTPUT=bad.gpkg")
    assert result.returncode != 0 and "band numbers from 1 to 6" in result.stderr, result


def inside_qgis():
    sys.path += [str(plugins), "/usr/share/qgis/python/plugins"]
    from qgis import core

    application = core.QgsApplication([], False)
    application.initQgis()
    import processing
    import vqseg_qgis
    from vqseg_qgis.segment import PRESETS

    # This preset merges on one thread, and so reports its progress finely.
    cover = PRESETS.index("cover")
    plugin = vqseg_qgis.classFactory(None)
    plugin.initProcessing()
    points = core.QgsVectorLayer("Point?crs=EPSG:31985", "clicks", "memory")
    for x in 290_000, 294_000:
        point = core.QgsFeature()
        point.setGeometry(core.QgsGeometry.fromWkt(f"Point({x} 9116000)"))
        points.dataProvider().addFeature(point)
    feedback, shares = core.QgsProcessingFeedback(), []
    feedback.progressChanged.connect(shares.append)
    processing.runAndLoadResults(
        "vqseg:segment",
        {"INPUT": [scene], "PRESET": cover, "SEEDS": points, "OUTPUT": "TEMPORARY_OUTPUT"},
        feedback=feedback,
    )
    (loaded,) = core.QgsProject.instance().mapLayers().values()
    assert loaded.featureCount() == 2 and len({share for share in shares if 5 < share < 65}) > 10

    large = gdal.GetDriverByName("GTiff").Create("large.tif", 2000, 2000)
    large.GetRasterBand(1).WriteArray(np.random.default_rng(0).integers(0, 255, (2000, 2000), "u1"))
    del large
    feedback = core.QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda share: share > 10 and feedback.cancel())
    processing.run(
        "vqseg:segment",
        {"INPUT": ["large.tif"], "PRESET": cover, "REGIONS": 5, "OUTPUT": "cancelled.gpkg"},
        feedback=feedback,
    )
    assert feedback.isCanceled() and not Path("cancelled.gpkg").exists() and not list(Path().glob(".vqseg*"))
    core.QgsProject.instance().clear()


through_qgis_process()
inside_qgis()
home.cleanup()
print("The plug-in works.")
