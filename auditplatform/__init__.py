"""The site: settings, URLs, Celery, the home page, the local launcher, the demo and the audit simulator."""
