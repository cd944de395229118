"""The stages that end with a signature: who gives it, and where it leads."""

from dataclasses import dataclass

from scopes.models import Role, Stage


@dataclass(frozen=True)
class Signature:
    leads_to: Stage
    role: Role | None  # None: a researcher.
    is_approval: bool  # Then it takes a statement, from someone whose work it is not.
    needed: str
    button: str
    hint: str
    done: str


SIGNATURES: dict[str, Signature] = {
    Stage.DESIGN: Signature(
        Stage.RED_TEAM,
        Role.DESIGNER,
        is_approval=False,
        needed="The signature of its designer or a researcher",
        button="Hand it to the red team",
        hint="Optional. Where should the red team look first?",
        done="Handed to the red team",
    ),
    Stage.RED_TEAM: Signature(
        Stage.PORTFOLIO,
        Role.RED_TEAMER,
        is_approval=True,
        needed="A red teamer's signed statement",
        button="Sign the red team's step",
        hint="Say what you tried, and what you found. The designer and the lead auditor can read this too.",
        done="Passed by the red team",
    ),
    Stage.PORTFOLIO: Signature(
        Stage.CLEARED,
        None,
        is_approval=True,
        needed="The signed statement of a second researcher, who had no hand in the design",
        button="Clear it for training",
        hint="Say how it fits with what the other environments teach. Only researchers can read this.",
        done="Passed in the portfolio review",
    ),
    Stage.FROZEN: Signature(
        Stage.RED_TEAM,
        Role.DESIGNER,
        is_approval=False,
        needed="The signature of its designer or a researcher",
        button="Hand the fix to the red team",
        hint="Optional. What did you change?",
        done="Fix handed to the red team",
    ),
    Stage.RETIRED: Signature(
        Stage.DESIGN,
        None,
        is_approval=False,
        needed="A researcher's decision to bring it back",
        button="Bring it back to design",
        hint="Optional. It will need every signature again.",
        done="Brought back to design",
    ),
}
