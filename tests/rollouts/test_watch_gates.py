import pytest

from findings.gates.actions import override, set_policy
from rollouts.models import RunPart
from tests.cast import make_researcher
from tests.rollouts.files import lines, row, write
from tests.rollouts.test_watch import watch

__all__ = ["watch"]


@pytest.mark.parametrize("names_environment", [True, False])
def test_a_trainer_asks_and_is_answered_in_files(watch, environment, tmp_path, names_environment):
    researcher, gates = make_researcher(), tmp_path / "out/gates"
    set_policy(actor=researcher, environment=environment, every=2)

    def step(number, cut=None):
        write(tmp_path / f"out/{number}.jsonl", lines(row(step=number, reward=1, environment=environment.slug))[:cut])
        write(gates / f"{number}.ask", "")

    def answers():
        return {path.name: path.read_text().strip() for path in gates.iterdir()}

    def trainer():
        yield step(1, cut=40)
        assert answers() == {"1": "wait", "1.ask": ""}
        yield step(1)
        yield step(2)
        assert answers() == {"1": "continue", "2": "wait", "2.ask": ""}
        yield override(actor=researcher, part=RunPart.objects.get(), answer="stop", reason="It cheats.")
        assert answers()["2"] == "stop"
        yield override(actor=researcher, part=RunPart.objects.get(), answer="continue", reason="It did not.")

    watch(trainer(), "--gates", gates, environment=environment.slug if names_environment else None)
    assert answers() == {"1": "continue", "2": "continue"}
