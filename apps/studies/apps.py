from django.apps import AppConfig
from django.utils.translation import gettext

from .readers import wording


class StudiesConfig(AppConfig):
    name = "apps.studies"

    def ready(self) -> None:
        wording.translate = gettext
