from lifecycle.changes.actions.proposals import fingerprint, propose
from lifecycle.changes.wording import Wording
from scopes.drafts import ClauseDraft
from tests.auditplatform.url_rules.roles import RESEARCHERS, TOKEN_ONLY

RULES = {
    "import-environment": (None, RESEARCHERS),
    "environment-file": ("environment", {"researcher", "designer"}),
    "download-environment": ("environment", {"researcher", "designer"}),
    **dict.fromkeys(["api-environment", "api-designs", "api-scopes", "api-proposals"], ("short_name", TOKEN_ONLY)),
    **dict.fromkeys(["api-design", "api-scope"], ("first_version", TOKEN_ONLY)),
    **dict.fromkeys(["api-proposal", "api-proposal-comments", "api-withdraw-proposal"], ("proposal", TOKEN_ONLY)),
    **dict.fromkeys(["api-approve-proposal", "api-decline-proposal"], ("designers_proposal", TOKEN_ONLY)),
}


def arguments(scene):
    slug, scope = scene.environment.slug, scene.environment.current_scope()
    scene.rows["designers_proposal"] = proposal = propose(
        actor=scene.people["designer"],
        environment=scene.environment,
        based_on=scope.number,
        purpose=scope.purpose,
        clauses=[*Wording.of_scope(scope).clauses, ClauseDraft("never", "Padding the answer.")],
        note="A gap.",
    )
    return {"short_name": slug, "first_version": [slug, 1], "designers_proposal": proposal.public_id}


def api_input(scene):
    """Well-formed input for each call, by URL name and method."""
    scope = scene.environment.current_scope()
    words = {"version": scope.number, "purpose": "Sums.", "clauses": [{"kind": "never", "text": "Guessing."}]}
    seen = fingerprint(scene.rows["designers_proposal"].revisions.get(), scope)
    read = ["environment", "designs", "design", "scopes", "scope", "proposals", "proposal"]
    return {
        **{(f"api-{name}", "GET"): [{}] for name in read},
        ("api-environments", "POST"): [{"format": 1, "environment": "another"}],
        ("api-environment", "PUT"): [{"format": 1, "environment": scene.environment.slug, "scope": words}],
        ("api-designs", "POST"): [{"version": scene.environment.current_version().number, "grader": "Exact."}],
        ("api-scopes", "POST"): [words],
        ("api-proposals", "POST"): [words | {"note": "Shorter."}],
        ("api-proposal", "PUT"): [words | {"note": "Shorter."}],
        ("api-approve-proposal", "POST"): [{"seen": seen}],
        ("api-decline-proposal", "POST"): [{"text": "No."}],
        ("api-withdraw-proposal", "POST"): [{}],
        ("api-proposal-comments", "POST"): [{"text": "Why?"}],
    }
