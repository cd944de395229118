"""Everything that differs between machines comes from environment variables; see docs/reference/operations.md."""

# ruff: noqa: F403
from auditplatform.settings.api import *
from auditplatform.settings.host import *
from auditplatform.settings.jobs import *
from auditplatform.settings.logs import *
from auditplatform.settings.signin import *
from auditplatform.settings.site import *
from auditplatform.settings.storage import *
