from django.urls import path

from lifecycle.changes.views import edit, impact, overview, proposals, questions

urlpatterns = [
    path("environments/<uuid:public_id>/scope/edit/", edit.edit_scope, name="edit-scope"),
    path("environments/<uuid:public_id>/changes/", overview.changes, name="scope-changes"),
    path("environments/<uuid:public_id>/changes/propose/", proposals.propose, name="propose-scope"),
    path("environments/<uuid:public_id>/changes/ask/", questions.ask, name="ask-designer"),
    path("environments/<uuid:public_id>/changes/touched/", impact.impact, name="scope-impact"),
    path("environments/proposals/<uuid:public_id>/", proposals.proposal, name="scope-proposal"),
    path("environments/proposals/<uuid:public_id>/revise/", proposals.revise, name="revise-proposal"),
    path("environments/questions/<uuid:public_id>/", questions.question, name="scope-question"),
    path("escalations/<uuid:public_id>/ask/", questions.ask_about_case, name="ask-about-case"),
]
