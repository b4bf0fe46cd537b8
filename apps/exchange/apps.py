from django.apps import AppConfig


class ExchangeConfig(AppConfig):
    name = "apps.exchange"
    verbose_name = "Connections"

    def ready(self) -> None:
        from apps.inference.signals import analysis_finished
        from apps.reports.signals import report_signed

        from . import planning

        analysis_finished.connect(planning.after_analysis)
        report_signed.connect(planning.after_signing)
