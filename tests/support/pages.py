from django.conf import settings
from django.test import Client

from scopes.templatetags.environments import GROUPS


def sign_in(page, server, user):
    """Signs the tab in without the form. `server` is `live_server` or `stack`."""
    client = Client()
    client.force_login(user)
    name = settings.SESSION_COOKIE_NAME
    page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": server.url}])
    return page


def open_tab(page, label):
    """Opens one of an environment's tabs, by way of its group for someone who has many."""
    tab = page.locator("nav.tabs, nav.subtabs").get_by_role("link", name=label, exact=True)
    page.locator("nav.tabs").first.wait_for()
    if not tab.count():
        group = next(name for name, members in GROUPS.items() if label in [member[1] for member in members])
        page.locator("nav.tabs").get_by_role("link", name=group, exact=True).click()
        page.locator("nav.subtabs").wait_for()
    tab.last.click()
