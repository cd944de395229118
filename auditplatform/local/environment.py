import os
from pathlib import Path


def data_home() -> Path:
    return Path(os.environ.get("AUDITPLATFORM_HOME", "/tmp/auditplatform"))


def upload_folder() -> Path:
    return data_home() / "uploads"


def database_url() -> str:
    return os.environ.get("DATABASE_URL", "postgresql:///auditplatform")


def redis_url() -> str:
    return os.environ.get("REDIS_URL", "memory://")


def secret_key() -> str:
    return os.environ.get("SECRET_KEY", "unset")
