from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "apps.reports"

    def ready(self) -> None:
        from apps.inference.signals import analysis_finished

        from .signing import reopen_if_high

        analysis_finished.connect(reopen_if_high)
