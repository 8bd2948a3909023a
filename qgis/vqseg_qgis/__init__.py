"""A Processing provider that runs the vqseg command."""

from typing import Any

from qgis.core import QgsApplication, QgsProcessingProvider

from .segment import COMMAND_SETTING, Segment


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "vqseg"

    def name(self) -> str:
        return "vqseg"

    def load(self) -> bool:
        from processing.core.ProcessingConfig import ProcessingConfig, Setting

        ProcessingConfig.settingIcons[self.name()] = self.icon()
        where = "The vqseg command, if it is not on the PATH"
        ProcessingConfig.addSetting(Setting(self.name(), COMMAND_SETTING, where, "", valuetype=Setting.FILE))
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(Segment())


class Plugin:
    def initProcessing(self) -> None:
        self.provider = Provider()
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self.provider)


def classFactory(_: Any) -> Plugin:
    return Plugin()
