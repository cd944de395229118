from django.urls import reverse

from accounts.templatetags.admin_tabs import GROUPS, admin_tab_rows
from tests.cast import make_admin, make_user


def labels(rows):
    return [[tab.label + "*" * tab.current for tab in row] for row in rows.values()]


def test_an_admin_gets_groups_and_the_open_groups_tabs(db):
    assert labels(admin_tab_rows(make_admin(), "webhooks")) == [
        ["People", "Calibration and exam", "Hours and cost", "Audit trail", "Health", "Settings*"],
        ["Settings", "Deadlines", "E-mail", "Webhooks*", "Assistant"],
    ]


def test_a_vendor_manager_gets_one_row(db):
    assert labels(admin_tab_rows(make_user(is_vendor_manager=True), "costs")) == [
        ["People", "Invitations", "Calibration", "Hours and cost*"],
        [],
    ]


def test_each_admin_page_marks_its_own_tab(client, db):
    client.force_login(make_admin())
    for members in GROUPS.values():
        for url_name, label in members.items():
            url = reverse(url_name)
            page = client.get(url)
            assert f'<a href="{url}" aria-current="page">{label}</a>' in page.text
            assert [link["label"] for link in page.context["navigation"] if link["current"]] == ["Admin"]
