"""The secret, the addresses and the mail server of this installation."""

import os

from auditplatform.local import environment

SECRET_KEY = environment.secret_key()
DEBUG = False
ALLOWED_HOSTS = os.environ.get("ALLOWED_HOSTS", "localhost,127.0.0.1,[::1]").split(",")

# Mail is off until all three are set. The demo's addresses are made up, so it sends nothing.
EMAIL_URL = "" if environment.is_demo() else os.environ.get("EMAIL_URL", "")
EMAIL_FROM = os.environ.get("EMAIL_FROM", "")
PUBLIC_URL = os.environ.get("PUBLIC_URL", "")
