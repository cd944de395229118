"""Uploads in an S3-compatible bucket. Only imported where one is set, since boto3 is large."""

from typing import Any

from botocore.config import Config
from storages.backends.s3 import S3Storage


class Bucket(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        return {
            **super().get_default_settings(),
            # By default a download is held whole in memory.
            "max_memory_size": 8 * 1024 * 1024,
            "client_config": Config(
                connect_timeout=5,
                retries={"mode": "standard", "total_max_attempts": 3},
                # Many stores other than Amazon's refuse the checksums that boto3 otherwise adds.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        }
