import os

from auditplatform.settings import *  # noqa: F403
from auditplatform.settings import DATABASES

# A name of its own, so that two test runs can share one server.
DATABASES["default"]["TEST"] = {"NAME": f"test_auditplatform_{os.getpid()}"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SEND_JOBS = False
WHITENOISE_AUTOREFRESH = True
