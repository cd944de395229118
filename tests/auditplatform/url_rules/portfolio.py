from lifecycle.portfolio.actions.concerns import record_concern
from lifecycle.portfolio.actions.tags import set_tags
from tests.auditplatform.url_rules.roles import RESEARCHER, RESEARCHERS

RULES = {
    "portfolio": (None, RESEARCHERS),
    "portfolio-scopes": (None, RESEARCHERS),
    "portfolio-tags": (None, RESEARCHERS),
    "portfolio-concerns": (None, RESEARCHERS),
    "record-portfolio-concern": (None, RESEARCHERS),
    "environment-signals": ("environment", RESEARCHER),
    "tag-clauses": ("environment", RESEARCHER),
    "portfolio-tag": ("portfolio_tag", RESEARCHER),
    "portfolio-concern": ("portfolio_concern", RESEARCHER),
}


def arguments(scene):
    researcher = scene.people["researcher"]
    set_tags(actor=researcher, environment=scene.environment, tags={"N1": ["hedging"]})
    tag = scene.environment.taggings.get(key="N1", tag__name="hedging").tag
    concern = record_concern(
        actor=researcher, title="Hedging", text="It may never commit.", environments=[scene.environment], tag=tag
    )
    return {"portfolio_tag": tag.public_id, "portfolio_concern": concern.public_id}
