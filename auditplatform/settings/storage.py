import os
from typing import Any

import dj_database_url

from auditplatform.local import environment

DATABASES = {"default": dj_database_url.parse(environment.database_url(), conn_max_age=600, conn_health_checks=True)}
DATABASES["default"]["OPTIONS"] = {
    # JIT compiling takes longer than any query here. And left to choose, PostgreSQL plans a prepared access rule
    # afresh on every run, which takes longer than running it.
    "options": "-c jit=off -c plan_cache_mode=force_generic_plan",
    **DATABASES["default"].get("OPTIONS", {}),
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# In PostgreSQL, not Redis: sign-in and its rate limits must keep working while Redis is down.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},  # Or a few hundred wrong sign-ins would push out the throttles' counters.
    },
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "TIMEOUT": 300},
}

MEDIA_ROOT = environment.upload_folder()
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "auditplatform.storage.folder.Folder"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if os.environ.get("S3_BUCKET") and not environment.is_demo():
    STORAGES["default"] = {
        "BACKEND": "auditplatform.storage.bucket.Bucket",
        "OPTIONS": {
            "bucket_name": os.environ.get("S3_BUCKET"),
            "endpoint_url": os.environ.get("S3_ENDPOINT_URL") or None,
            "region_name": os.environ.get("S3_REGION") or None,
            "access_key": os.environ.get("S3_ACCESS_KEY_ID") or None,
            "secret_key": os.environ.get("S3_SECRET_ACCESS_KEY") or None,
        },
    }
# A trainer's folder can hold one file per step.
DATA_UPLOAD_MAX_NUMBER_FILES = 50_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 1024 * 1024
