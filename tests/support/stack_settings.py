"""The real settings, but for what a test's own processes must share with it, and quick passwords."""

import os

from auditplatform.local import environment
from auditplatform.settings import *  # noqa: F403

MEDIA_ROOT = os.environ.get("TEST_MEDIA_ROOT") or environment.upload_folder()
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
