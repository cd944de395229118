from django.conf import settings
from django.test import Client


def sign_in(page, server, user):
    """Signs the tab in without the form. `server` is `live_server` or `stack`."""
    client = Client()
    client.force_login(user)
    name = settings.SESSION_COOKIE_NAME
    page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": server.url}])
    return page
