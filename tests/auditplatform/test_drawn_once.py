"""Markup that is drawn once must come out as it would afresh, whatever was drawn before."""

import pytest
from django import forms
from django.template import Context, Template

from auditplatform.forms import Field
from reviews.actions.dispatch import next_assignment
from reviews.forms.judgement import JudgementForm
from reviews.sheets import sheet_of_assignment
from scopes.models import Clause
from tests.reviews.work import GOOD, Scene, review


def test_a_fragment_is_drawn_again_only_for_other_inputs_or_none():
    page = Template("{% load remember %}{% remember clause %}{{ clause.text }} {{ visit }}{% endremember %}")
    clauses = [Clause(text="One"), Clause(text="Two"), Clause(text="One"), None, None]
    drawn = [page.render(Context({"clause": clause, "visit": visit})) for visit, clause in enumerate(clauses)]
    assert drawn == ["One 0", "Two 1", "One 0", " 3", " 4"]


def test_a_field_keeps_its_own_words_choices_and_answer(monkeypatch):
    class Asking(forms.Form):
        def __init__(self, data=None, label="Which?", choice="a", **options):
            super().__init__(data, **options)
            self.fields["which"] = forms.ChoiceField(label=label, choices=[(choice, choice)], widget=forms.RadioSelect)

    variants = [{}, {"label": "Who?"}, {"choice": "b"}, {"prefix": "p"}, {"initial": {"which": "a"}}, {"data": {}}]
    drawn = [Asking(**variant)["which"].as_field_group() for variant in variants * 2]
    monkeypatch.delattr(Field, "as_field_group")
    assert drawn == [Asking(**variant)["which"].as_field_group() for variant in variants] * 2
    assert len(set(drawn)) == len(variants)


@pytest.mark.django_db
def test_a_verdict_form_shows_its_own_clauses_and_verdict(monkeypatch):
    scene = Scene(auditors=1, count=4)
    scene.start()
    assignments = [review(scene.auditors[0], GOOD), next_assignment(scene.auditors[0])]
    sheets = [sheet_of_assignment(one) for one in [*assignments, assignments[1]]]
    for clause in sheets[2].clauses:
        clause.text = "Another scope's words."

    drawn = [str(JudgementForm(sheet=sheet)) for sheet in sheets * 2]
    monkeypatch.setattr(JudgementForm, "wording", None)
    monkeypatch.setattr(JudgementForm, "choosing", None)
    assert drawn == [str(JudgementForm(sheet=sheet)) for sheet in sheets] * 2
    assert len(set(drawn)) == 3
