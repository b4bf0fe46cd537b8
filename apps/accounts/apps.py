from django.apps import AppConfig
from django.db.models.signals import post_migrate

from pulmoscan.planner import describe_tables


class AccountsConfig(AppConfig):
    name = "apps.accounts"

    def ready(self) -> None:
        post_migrate.connect(describe_tables, sender=self)
