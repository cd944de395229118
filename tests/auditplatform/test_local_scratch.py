from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from accounts.models import Tier
from auditplatform.local.databases import create_database, server_connection
from auditplatform.local.scratch import PREFIX, scratch_database


def tiers():
    return list(Tier.objects.order_by("rank").values_list("name", flat=True))


def tiers_in_a_new_thread():
    with ThreadPoolExecutor(1) as pool:
        names = pool.submit(tiers).result()
        pool.submit(lambda: connection.close()).result()
    return names


def exists(name):
    with server_connection() as server:
        return server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).rowcount == 1


def test_a_scratch_database_is_fresh_apart_and_dropped_even_after_an_error(db):
    Tier.objects.filter(rank=1).update(name="Real")

    with pytest.raises(ZeroDivisionError), scratch_database():
        name = connection.settings_dict["NAME"]
        assert tiers() == ["Standard", "Confidential", "Restricted"]
        Tier.objects.filter(rank=2).update(name="Scratch")
        assert tiers_in_a_new_thread() == ["Standard", "Scratch", "Restricted"]
        assert exists(name)
        raise ZeroDivisionError

    assert tiers() == ["Real", "Confidential", "Restricted"]
    assert not exists(name)


def test_what_a_killed_command_left_is_dropped_but_not_what_another_is_using(db):
    abandoned = f"{PREFIX}abandoned"
    with scratch_database():
        in_use = connection.settings_dict["NAME"]
        connection.close()
        with server_connection() as server:
            create_database(server, abandoned)
        with scratch_database():
            assert (exists(abandoned), exists(in_use)) == (False, True)
