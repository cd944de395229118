import os
import secrets
import tempfile
from pathlib import Path

# Before the site's settings read them: a test run never touches the user's own data. conftest.py makes the folder.
os.environ["AUDITPLATFORM_HOME"] = str(Path(tempfile.gettempdir(), f"auditplatform-test-{secrets.token_hex(6)}"))
os.environ["SECRET_KEY"] = "only-for-tests"
os.environ.pop("AUDITPLATFORM_DEMO", None)

from auditplatform.settings import *  # noqa: F403
from auditplatform.settings import CELERY_BROKER_TRANSPORT_OPTIONS, DATABASES

# A name of its own, so that two test runs can share one server.
DATABASES["default"]["TEST"] = {"NAME": f"test_auditplatform_{os.getpid()}"}
CELERY_BROKER_TRANSPORT_OPTIONS["global_keyprefix"] = f"{DATABASES['default']['TEST']['NAME']}:"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SEND_JOBS = False
WHITENOISE_AUTOREFRESH = True
