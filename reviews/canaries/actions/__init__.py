"""Every write to the pool, but for `reviews.canaries.retiring`: settling a case imports that, and these import it."""

from reviews.canaries.actions.grafting import graft
from reviews.canaries.actions.own_templates import Wording, remove_template, save_template
from reviews.canaries.actions.planting import plant
from reviews.canaries.actions.pool import (
    CANARY_OUTCOMES,
    add_to_pool,
    confirm_canary,
    dispute,
    hold,
    keep_canary,
    retire_canary,
    scope_for,
    spend,
    spend_canary,
)

__all__ = [
    "CANARY_OUTCOMES",
    "Wording",
    "add_to_pool",
    "confirm_canary",
    "dispute",
    "graft",
    "hold",
    "keep_canary",
    "plant",
    "remove_template",
    "retire_canary",
    "save_template",
    "scope_for",
    "spend",
    "spend_canary",
]
