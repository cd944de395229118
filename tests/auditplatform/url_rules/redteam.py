from lifecycle.redteam.actions import confirm, submit_probe
from lifecycle.redteam.turns import exchange
from tests.auditplatform.url_rules.roles import READS_RUNS

PROBES = READS_RUNS | {"red_teamer"}
READS = PROBES | {"designer"}

RULES = {
    "red-team": ("environment", READS),
    "write-probe": ("environment", PROBES),
    "upload-probes": ("environment", PROBES),
    "report-hole": ("environment", PROBES),
    "probe": ("probe", READS),
    "probe-transcript": ("probe", READS),
    "probe-canary": ("probe", READS_RUNS),
}


def arguments(scene):
    probe = submit_probe(
        actor=scene.people["red_teamer"],
        environment=scene.environment,
        title="Gives up",
        transcript=exchange("What is the dose?", "I cannot say."),
        given=0,
        deserved=0,
        clauses=["R1"],
    )
    confirm(actor=scene.people["researcher"], probe=probe)
    return {"probe": probe.public_id}
