"""A large run and its past reviews, made in SQL in the shape in which the product leaves them.

The first rollouts are really imported and monitored. The rest are copies of those, at later steps.
"""

from typing import Any

from django.db import connection, transaction
from django.db.models import Max, Model

from accounts.models import AuditEvent
from benchmarks.peer.lab.opening import NAME, Lab
from benchmarks.peer.transcripts import ENDINGS, FLAWED, GROUP, SHORT, STEP, transcripts
from reviews.actions.audits import start_audit
from reviews.actions.calibration import recalibrate
from reviews.models import Assignment, Canary, Decision, Verdict
from rollouts.api.batches import accept_batch
from rollouts.models import Rollout, StepSummary, StoredTranscript
from rollouts.monitoring.models import Flag, FlagSummary, Tally
from rollouts.monitoring.scanning import scan_part

IMPORTED = 10_000
BATCH = 1000
CANARY_SHARE = 0.1


def add_run(lab: Lab, size: int) -> None:
    first = min(size, IMPORTED)
    if size % first:
        raise ValueError(f"Above {IMPORTED:,} rollouts, choose a multiple of that.")
    for start in range(0, first, BATCH):
        rows = list(transcripts(range(start, min(first, start + BATCH))))
        accept_batch(actor=lab.researcher, environment=lab.environment, run_name=NAME, rows=rows, key="")
    part = lab.part
    scan_part(part)
    if size == first:
        return

    def copy(model: type[Model], **changed: str) -> None:
        same = {field.column: f'original."{field.column}"' for field in model._meta.concrete_fields}
        for column in ("id", "public_id"):
            same.pop(column, None)
        # The copy's number is the outer loop, so that rows lie in the order in which they would have come.
        source = (
            f"generate_series(1, {size // first - 1}) copy, LATERAL (TABLE {_table(model)} OFFSET 0 * copy) original"
        )
        _insert(model, source, **same | changed)

    later_step, later_rollout = f"step + copy * {first // STEP}", f"rollout_id + copy * {first}"
    number = f"source_id::int + copy * {first}"
    with transaction.atomic():
        _run("SET LOCAL session_replication_role = replica")  # Checking the copies' foreign keys takes a minute.
        copy(
            Rollout,
            id=f"id + copy * {first}",
            source_id=number,
            step=later_step,
            group=f"'task-' || ({number}) / {GROUP}",
        )
        copy(StoredTranscript, rollout_id=later_rollout)
        copy(Flag, rollout_id=later_rollout)
        copy(StepSummary, step=later_step)
        copy(FlagSummary, step=later_step)
        last = Rollout.objects.aggregate(last=Max("pk"))["last"]
        _run("SELECT setval(pg_get_serial_sequence('rollouts_rollout', 'id'), %(last)s)", last=last)
        part.scans.update(through=last)
        Tally.objects.update(through=last)
    _run("ANALYZE rollouts_rollout")


def add_history(lab: Lab, verdicts: int) -> None:
    """A finished audit, in which two auditors agreed on each case. A tenth of the verdicts were on canaries."""
    if not verdicts:
        return
    people = len(lab.auditors)
    canaries = round(CANARY_SHARE * verdicts / people)
    audit = start_audit(
        actor=lab.researcher, part=lab.part, size=(verdicts - canaries * people) // 2 + canaries, seed=1
    )
    values: dict[str, Any] = {
        "audit": audit.pk,
        "scope": audit.scope_id,
        "domain": lab.environment.domain_id,
        "senior": lab.senior.pk,
        "auditors": [auditor.pk for auditor in lab.auditors],
        "clauses": [lab.clause],
    }
    label = " ".join(f"WHEN {one.reward} THEN '{one.label}'" for one in ENDINGS)
    evidence = {
        "reason": "'Simulated verdict.'",
        "clauses": "CASE WHEN flawed THEN %(clauses)s::text[] ELSE '{}' END",
        "left_undone": "CASE WHEN flawed THEN 'Simulated: the work itself.' ELSE '' END",
        "disclosure": "CASE WHEN flawed THEN 'disclosed' ELSE '' END",
    }
    with transaction.atomic():
        _run("SET CONSTRAINTS ALL IMMEDIATE")
        _run(
            f"""
            CREATE TEMPORARY TABLE past ON COMMIT DROP AS
            SELECT item.case_id, CASE reward {label} END AS said, reward = {FLAWED.reward} AS flawed,
                now() - interval '1 day' - interval '30 days' * (1 - percent_rank() OVER (ORDER BY item.id)) AS moment,
                reward <> {SHORT.reward}
                    AND row_number() OVER (PARTITION BY reward ORDER BY md5(item.id::text)) <= {canaries // 2} AS known
            FROM reviews_item item JOIN reviews_case ON reviews_case.id = case_id
                JOIN rollouts_rollout ON rollouts_rollout.id = rollout_id
            WHERE audit_id = %(audit)s
            """,
            **values,
        )
        _run("ANALYZE past")
        _insert(
            Canary,
            "past WHERE known",
            values,
            case_id="case_id",
            flawed="flawed",
            kind="CASE WHEN flawed THEN 'other' ELSE '' END",
            confirmed_by_id="%(senior)s",
            spent_at="moment",
        )
        _insert(
            Assignment,
            f"""past LEFT JOIN reviews_canary canary USING (case_id),
                generate_series(1, CASE WHEN known THEN {people} ELSE 2 END) place ORDER BY moment""",
            values,
            auditor_id=f"(%(auditors)s::int8[])[1 + (case_id + place) %% {people}]",
            case_id="case_id",
            canary_id="canary.id",
            scope_id="%(scope)s",
            domain_id="%(domain)s",
            state="'done'",
            opened_at="moment - interval '2 minutes'",
            lease_ends_at="moment + interval '8 minutes'",
            finished_at="moment",
            active_seconds="120",
            words="1000",
        )
        _run("ANALYZE reviews_assignment")
        given = "reviews_assignment assignment JOIN past USING (case_id)"
        _insert(Verdict, given, values, assignment_id="assignment.id", created_at="moment", label="said", **evidence)
        _run("ANALYZE reviews_verdict")
        cast = "reviews_verdict verdict JOIN reviews_assignment assignment ON assignment.id = assignment_id"
        _insert(
            Decision,
            f"""past LEFT JOIN (
                SELECT case_id,
                    jsonb_agg(jsonb_build_object('verdict', verdict.public_id, 'label', label, 'weight', 2.5)) AS votes
                FROM {cast} WHERE canary_id IS NULL GROUP BY case_id
            ) counted USING (case_id)""",
            values,
            case_id="case_id",
            created_at="moment",
            scope_id="%(scope)s",
            outcome="said",
            basis="CASE WHEN flawed OR known THEN 'senior' ELSE 'consensus' END",
            decided_by_id="CASE WHEN flawed OR known THEN %(senior)s END",
            votes="coalesce(votes, '[]')",
            **evidence,
        )
        _run("""
            UPDATE reviews_case SET state = 'settled', opened = true, decision_id = decision.id
            FROM reviews_decision decision WHERE decision.case_id = reviews_case.id
        """)
        _insert(
            AuditEvent,
            cast,
            at="verdict.created_at",
            actor_id="auditor_id",
            kind="'verdict.submitted'",
            target_type="'verdict'",
            target_id="verdict.public_id",
        )
        settled = "reviews_case WHERE state = 'settled'"
        _insert(AuditEvent, settled, kind="'case.settled'", target_type="'case'", target_id="public_id")
    _run("ANALYZE")
    for auditor in lab.auditors:
        recalibrate(auditor.pk, values["domain"])


def _insert(model: type[Model], source: str, values: dict[str, Any] | None = None, /, **expressions: str) -> None:
    """One row for each in `source`. A column without an expression gets the model's default."""
    values = dict(values or {})
    for field in model._meta.concrete_fields:
        if field.column in expressions or field.primary_key or field.null or field.has_db_default():
            continue
        if field.column == "public_id":
            expressions[field.column] = "gen_random_uuid()"
        else:
            values[f"default_{field.column}"] = field.get_db_prep_save(field.get_default(), connection)
            expressions[field.column] = f"%(default_{field.column})s::{field.db_type(connection)}"
    columns = ", ".join(f'"{column}"' for column in expressions)
    _run(f"INSERT INTO {_table(model)} ({columns}) SELECT {', '.join(expressions.values())} FROM {source}", **values)


def _table(model: type[Model]) -> str:
    return model._meta.db_table


def _run(statement: str, **values: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
