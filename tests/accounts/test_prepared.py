from uuid import uuid4

import psycopg
import pytest
from django.db import IntegrityError, OperationalError, close_old_connections, connection, transaction
from django.db.models import F
from django.http import Http404
from django.utils import timezone

from accounts.models import Tier, User
from accounts.prepared import Update, insert, planning, prepared, run, save
from reviews.models import Calibration
from scopes.access import environments_for
from scopes.models import Role
from tests.cast import make_environment, make_member, make_researcher

pytestmark = pytest.mark.django_db


def test_it_is_built_once_and_answers_afresh_for_each_value():
    built = []

    @prepared
    def named(name, since):
        built.append(name)
        return User.objects.filter(name=name, created_at__gte=since, email__contains="@").select_related("tier")

    start = timezone.now()
    one, other = make_researcher(), make_researcher()
    User.objects.filter(pk=one.pk).update(name="100% o'clock $1")
    User.objects.filter(pk=other.pk).update(name="Other")

    assert [named("100% o'clock $1", start), named("Other", start), named("Other", timezone.now())] == [
        [one],
        [other],
        [],
    ]
    assert vars(named.first("Other", start).tier).keys() == vars(other.tier).keys()
    other.name = "Renamed"
    other.save()
    assert (named("Other", start), len(built)) == ([], 1)


def test_its_rows_are_those_that_the_queryset_gives():
    def with_relations(pk):
        return User.objects.filter(pk=pk).select_related("tier", "organisation").annotate(rank=F("tier__rank"))

    def contents(row):
        related = {name: other and contents(other) for name, other in row._state.fields_cache.items()}
        return {name: repr(one) for name, one in vars(row).items() if name != "_state"}, row._state.adding, related

    pk = make_researcher().pk

    assert contents(prepared(with_relations).first(pk)) == contents(with_relations(pk).get())


def test_lists_of_any_length_and_missing_rows():
    among = prepared(lambda ids: User.objects.filter(public_id__in=ids).order_by("pk"))
    people = [make_researcher() for _ in range(3)]
    for count in (2, 0, 3, 2):
        assert among([one.public_id for one in people[:count]]) == people[:count]
    with pytest.raises(Http404):
        among.or_404([uuid4()])


def test_one_persons_access_is_never_anothers_and_is_lost_at_once():
    open_to = prepared(lambda user: environments_for(user, Role.AUDITOR).order_by("pk"))
    here, there = make_environment(1), make_environment(3)
    people = [make_member(here, Role.AUDITOR), make_member(there, Role.AUDITOR)]
    people += [make_researcher(1), make_researcher(3)]
    assert [open_to(one) for one in people] == [[here], [there], [here], [here, there]]

    people[0].grants.update(revoked_at=timezone.now())
    people[3].is_active = False
    assert [open_to(one) for one in people] == [[], [there], [here], []]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda user: User.objects.filter(created_at__lt=timezone.now()), "clock"),
        (lambda user: User.objects.filter(pk__in=list(user.grants.values_list("user", flat=True))), "database"),
        (lambda user: User.objects.filter(name=user.name), "database"),
    ],
)
def test_it_refuses_to_keep_what_would_go_stale(build, cause):
    with pytest.raises(TypeError, match=cause):
        prepared(build)(make_researcher())


@pytest.mark.parametrize(
    "shaped",
    [
        lambda rows: rows.values("tier__rank", "name", again=F("public_id")),
        lambda rows: rows.annotate(again=F("name")).values_list("again", "languages", "pk"),
        lambda rows: rows.annotate(again=F("name")).values_list("again", "created_at", named=True),
        lambda rows: rows.values_list("name", flat=True).order_by("email").distinct(),
    ],
)
def test_rows_come_as_the_queryset_gives_them(shaped):
    person = make_researcher()
    rows = prepared(lambda pk: shaped(User.objects.filter(pk=pk)))(person.pk)
    assert repr(rows) == repr(list(shaped(User.objects.filter(pk=person.pk))))


def test_an_update_changes_only_the_rows_that_it_names():
    rename = prepared(lambda pk, name: Update(User.objects.filter(pk=pk, tier__rank__gte=2), {"name": name}))
    high, low, other = make_researcher(3), make_researcher(1), make_researcher(3)
    assert [rename(high.pk, "100% $1"), rename(low.pk, "Low")] == [[high.pk], []]
    assert [User.objects.get(pk=one.pk).name for one in (high, low, other)] == ["100% $1", low.name, other.name]


def test_a_row_is_inserted_once_and_saved_in_part():
    seat = {"auditor": make_researcher(), "domain": make_environment().domain}
    row = insert(Calibration(**seat, counts={"caught": 1}))
    assert insert(Calibration(**seat), unless_there=True).pk is None

    row.counts, row.pause_due = {"caught": 2}, True
    save(row, "counts")
    assert list(Calibration.objects.values_list("pk", "counts", "pause_due")) == [(row.pk, {"caught": 2}, False)]

    Calibration.objects.all().delete()
    with pytest.raises(LookupError, match="is gone"):
        save(row, "counts")


def test_postgresql_keeps_the_plan():
    ranked = prepared(lambda rank: Tier.objects.filter(rank__gte=rank, name__startswith="planned once"))
    for rank in range(3):
        ranked(rank)
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_prepared_statements WHERE strpos(statement, 'planned once') > 0")
        assert cursor.fetchone() == (1,)


def test_a_failed_statement_raises_as_the_orm_does_and_undoes_its_transaction(transactional_db):
    seat = {"auditor": make_researcher(), "domain": make_environment().domain}
    with pytest.raises(IntegrityError), transaction.atomic():
        insert(Calibration(**seat))
        insert(Calibration(**seat))
    assert not Calibration.objects.exists()


def test_a_connection_that_was_hung_up_on_is_replaced_between_requests_and_fails_within_one(transactional_db):
    def hang_up():
        [(backend,)] = run("SELECT pg_backend_pid()", [])
        with psycopg.connect(**connection.get_connection_params()) as other:
            other.execute("SELECT pg_terminate_backend(%s, 10000)", [backend])

    hang_up()
    close_old_connections()
    assert run("SELECT $1::int + 1", [1]) == [(2,)]
    hang_up()
    with pytest.raises(OperationalError):
        run("SELECT $1::int + 1", [1])
    close_old_connections()
    assert [run("SELECT $1", [number]) for number in (1, 2**40, "one", 1)] == [[(1,)], [(2**40,)], [("one",)], [(1,)]]


def test_a_table_is_analysed_once_it_has_more_than_doubled(monkeypatch):
    monkeypatch.setattr(planning, "OUTGROWN", planning.OUTGROWN + " AND relname = 'growing'")
    counted = []
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE growing (number int)")
        for more in (2000, 1000, 4000):
            cursor.execute("INSERT INTO growing SELECT generate_series(1, %s)", [more])
            planning.analyse_outgrown_tables()
            cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'growing'")
            counted += cursor.fetchone()
    assert counted == [2000, 2000, 7000]
