"""The algorithm: from QGIS's parameters to the command's options."""

import shutil
from typing import Any

from qgis import core

from .command import run

COMMAND_SETTING = "VQSEG_COMMAND"
# Saved models hold a preset's place in this list, so a new one goes last.
PRESETS = ["fields", "photo", "superpixels", "radar", "membranes", "none", "cover"]
# The layers that lie over the scene, each of which may be a raster or a vector layer.
LAYERS = {
    "CLIP": "Clip to these polygons",
    "EXCLUDE": "Leave out these shapes or pixels",
    "BOUNDARIES": "Never cross these lines or borders",
    "SEEDS": "Give each of these points a region",
}
Number = core.QgsProcessingParameterNumber


class Segment(core.QgsProcessingAlgorithm):
    def name(self) -> str:
        return "segment"

    def displayName(self) -> str:
        return "Segment"

    def shortHelpString(self) -> str:
        return (
            "Divides a scene into regions, and gives their polygons with each band's figures. Several rasters are "
            "the bands of one scene, or the parts of a mosaic. With no count, the preset or a score chooses one."
        )

    def createInstance(self) -> "Segment":
        return Segment()

    def initAlgorithm(self, _: Any = None) -> None:
        parameters = [
            core.QgsProcessingParameterMultipleLayers("INPUT", "Rasters", core.QgsProcessing.TypeRaster),
            core.QgsProcessingParameterEnum("PRESET", "Preset", PRESETS, defaultValue=0),
            Number("REGIONS", "Number of regions", Number.Integer, optional=True, minValue=1),
            *(core.QgsProcessingParameterMapLayer(name, text, optional=True) for name, text in LAYERS.items()),
            core.QgsProcessingParameterString(
                "VALUES", "The raster's values to leave out, such as 3,8,9", optional=True
            ),
            Number("SMOOTH", "Smooth the outlines by so many pixels", Number.Double, defaultValue=1, minValue=0),
            core.QgsProcessingParameterBoolean("TILED", "Merge in tiles, for large scenes", defaultValue=False),
            core.QgsProcessingParameterString("EXTRA", "More options, such as --index ndvi=4,3", optional=True),
            core.QgsProcessingParameterVectorDestination("OUTPUT", "Regions", core.QgsProcessing.TypeVectorPolygon),
            core.QgsProcessingParameterRasterDestination("LABELS", "Labels", optional=True, createByDefault=False),
        ]
        for parameter in parameters:
            self.addParameter(parameter)
        self.addOutput(core.QgsProcessingOutputNumber("COUNT", "Number of regions made"))

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        from processing.core.ProcessingConfig import ProcessingConfig

        command = shutil.which(ProcessingConfig.getSetting(COMMAND_SETTING) or "vqseg")
        if command is None:
            raise core.QgsProcessingException("The vqseg command was not found. Name it in the Processing options.")
        words = [
            command,
            "segment",
            *(layer.source() for layer in self.parameterAsLayerList(parameters, "INPUT", context)),
        ]
        preset = PRESETS[self.parameterAsEnum(parameters, "PRESET", context)]
        words += ["--preset", preset] if preset != "none" else []
        paths = {name: self._path(parameters, name, context, feedback) for name in LAYERS}
        if paths["EXCLUDE"] and (values := self.parameterAsString(parameters, "VALUES", context)):
            paths["EXCLUDE"] += f"={values}"
        words += [f"--{name.lower()}={path}" for name, path in paths.items() if path]
        count = self.parameterAsInt(parameters, "REGIONS", context)
        extra = core.QgsRunProcess.splitCommand(self.parameterAsString(parameters, "EXTRA", context))
        says_where_to_cut = paths["SEEDS"] or any(
            word.startswith(("--max-cost", "--scale", "--mean-size")) for word in extra
        )
        words += ["-n", str(count or "auto")] if count or not says_where_to_cut else []
        words += ["--smooth", str(self.parameterAsDouble(parameters, "SMOOTH", context)), *extra]
        words += ["--tiled"] if self.parameterAsBoolean(parameters, "TILED", context) else []
        # Asking for an output's path also has QGIS load it afterwards.
        outputs = {name: self.parameterAsOutputLayer(parameters, name, context) for name in ("OUTPUT", "LABELS")}
        words += [f"--output={path}" for path in outputs.values() if path]

        feedback.pushCommandInfo(" ".join(words))
        summary = run(words, feedback)
        return {**outputs, "COUNT": summary["levels"][0]["regions"]} if summary else {}

    def _path(self, parameters: dict[str, Any], name: str, context: Any, feedback: Any) -> str:
        layer = self.parameterAsLayer(parameters, name, context)
        if not isinstance(layer, core.QgsVectorLayer):
            return str(layer.source()) if layer else ""
        # QGIS saves a filtered or temporary layer, or one from a database, as a file.
        formats = ["gpkg", "shp", "geojson", "fgb"]
        path, inner = self.parameterAsCompatibleSourceLayerPathAndLayerName(
            parameters, name, context, formats, "gpkg", feedback
        )
        return f"{path}|layername={inner}" if inner else str(path)
