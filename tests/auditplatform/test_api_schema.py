"""Schemathesis, against the schema that the site serves. FUZZ_EXAMPLES and FUZZ_SEED make a longer run."""

import json
import os
import re
from collections import Counter

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from django.urls import resolve, reverse
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import ignored_auth, positive_data_acceptance

from scopes.actions.tokens import create_token
from scopes.models import Environment
from tests.auditplatform.test_every_url import world  # noqa: F401
from tests.auditplatform.test_trainer_reads_nothing import api_calls, calls, planted  # noqa: F401
from tests.auditplatform.url_rules import RULES

EXAMPLES, SEED = int(os.environ.get("FUZZ_EXAMPLES", 2)), int(os.environ.get("FUZZ_SEED", 1))
# The quick run sends each call its good input, and makes up input for one in three. The seed says which.
ONE_IN = 1 if "FUZZ_EXAMPLES" in os.environ else 3
# Fields that must name a real row, or the call ends before it reaches its action.
NAMES = {"environment", "environments", "run", "parent", "person", "seen", "before"}
# Well-formed input is often refused by a rule of the product, and test_every_url.py calls everything with no token.
NOT_CHECKED = [positive_data_acceptance, ignored_auth]


@pytest.fixture
def document(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--format=openapi-json", file=tmp_path / "schema.json")
    return json.loads((tmp_path / "schema.json").read_text())


@pytest.fixture
def application(settings):
    """The real handler, inside the test's transaction."""
    settings.ALLOWED_HOSTS = ["localhost"]
    settings.API_CALLS_A_MINUTE = dict.fromkeys(settings.API_CALLS_A_MINUTE, 10**9)
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def operations(schema, scene):
    """Each with the name of its URL, and real ids for its address."""
    by_path = {}
    for name in {name for name, _ in api_calls()} - {"api-schema"}:
        arguments = scene.arguments[RULES[name][0]] if RULES[name][0] else []
        match = resolve(reverse(name, args=arguments if isinstance(arguments, list) else [arguments]))
        ids = {key: value if isinstance(value, int) else str(value) for key, value in match.kwargs.items()}
        by_path["/" + re.sub(r"<\w+:(\w+)>", r"{\1}", match.route)] = name, ids
    return [(one.ok(), *by_path[one.ok().path]) for one in schema.get_all_operations()]


def use_real_names(case, part, real):
    if isinstance(made_up := getattr(case, part), dict):
        named = [key for key in NAMES & made_up.keys() & real.keys() if made_up[key]]
        if names := {key: real[key] for key in named if type(made_up[key]) is type(real[key])}:
            setattr(case, part, made_up | names)


def generated(operation, ids, mode):
    cases = []

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=HealthCheck
    )
    @given(operation.as_strategy(generation_mode=mode, path_parameters=ids))
    def collect(case):
        if mode == GenerationMode.NEGATIVE and case.media_type == "application/yaml":
            case.media_type = "application/json"  # In YAML, `true` is good text, so only JSON can carry the fault.
        cases.append(case)

    if mode == GenerationMode.POSITIVE or operation.body or operation.query:  # Otherwise nothing can be wrong.
        collect()
    return cases


def test_every_call_keeps_to_the_schema(document, planted, application):  # noqa: F811
    schema = schemathesis.openapi.from_dict(document)
    schema.app = application
    schema.config.generation.update(with_security_parameters=False)
    owner, inputs = planted.researcher, calls(planted)
    secrets = {
        kind: create_token(actor=owner, name="Fuzzing", kind=kind, environments=environments)[1]
        for kind, environments in [("researcher", []), ("trainer", Environment.objects.all())]
    }
    statuses, reached, faults = Counter(), set(), {}

    for number, (operation, name, ids) in enumerate(operations(schema, planted), SEED):
        call = name, operation.method.upper()
        real, part = inputs[call][-1], "query" if call[1] == "GET" else "body"
        modes = [] if number % ONE_IN else GenerationMode
        cases = [case for mode in modes for case in generated(operation, ids, mode)]
        for case in cases:
            use_real_names(case, part, real)
        known_good = {"body": real, "media_type": "application/json"} if operation.body else {"query": real}
        for case in [operation.Case(path_parameters=ids, **known_good), *cases]:
            for kind, secret in secrets.items():
                with transaction.atomic():
                    response = case.call(headers={"Authorization": f"Bearer {secret}"})
                    transaction.set_rollback(True)
                statuses[kind, response.status_code] += 1
                reached |= {call} if response.status_code < 300 else set()
                try:
                    case.validate_response(response, excluded_checks=NOT_CHECKED)
                except FailureGroup as failures:
                    for failure in failures.exceptions:
                        faults[*call, failure.title] = f"{failure.message[:300]} {getattr(case, part)!a:.400}"

    print(f"{statuses.total():,} cases over {len(reached)} calls: {sorted(statuses.items())}")
    assert not faults, "\n".join(f"{where}: {what}" for where, what in faults.items())
    assert reached == api_calls() - {("api-schema", "GET")}
