from django.urls import path

from reviews.escalations import views
from reviews.views import escalations, escapes, sheets

DECISION = {"find": escalations.find_sheet}

urlpatterns = [
    path("history/endings/", views.endings, name="endings"),
    path("settings/deadlines/", views.deadline_settings, name="deadlines"),
    path("escalations/", escalations.inbox, name="escalations"),
    path("escalations/unanimous/", escalations.next_unanimous, name="next-unanimous"),
    path("escalations/<uuid:public_id>/", escalations.escalation, name="escalation"),
    path("escalations/<uuid:public_id>/escape/", escapes.report_escalated_escape, name="escalation-escape"),
    path("escalations/<uuid:public_id>/keep/", sheets.keep, DECISION, name="keep-escalation"),
    path("escalations/<uuid:public_id>/quote/", sheets.quote, DECISION, name="escalation-quote"),
    path("escalations/<uuid:public_id>/transcript/", sheets.transcript, DECISION, name="escalation-transcript"),
]
