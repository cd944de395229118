import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "auditplatform.settings")

application = get_wsgi_application()

# Before the server forks: its workers then share the views, and no garbage collection walks or copies them.
reverse("home")
gc.freeze()
