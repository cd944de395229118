"""The real settings, but for what the `stack` fixture's processes must share with the test."""

import os

from auditplatform.settings import *  # noqa: F403

MEDIA_ROOT = os.environ["TEST_MEDIA_ROOT"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
