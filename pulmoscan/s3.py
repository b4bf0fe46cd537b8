"""Storage in an S3 bucket."""

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


class Bucket(S3Storage):
    ERRORS = (OSError, BotoCoreError, Boto3Error, ClientError)

    def get_default_settings(self) -> dict[str, object]:
        # A fault is answered soon. The sender or the queue then tries again.
        patience = Config(connect_timeout=3, read_timeout=20, retries={"max_attempts": 1})
        transfers = TransferConfig(use_threads=False)
        ours = {"file_overwrite": False, "transfer_config": transfers, "client_config": patience}
        return super().get_default_settings() | ours
