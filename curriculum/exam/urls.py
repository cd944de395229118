from django.urls import path

from curriculum.exam.views import questions, sittings, tries
from reviews.views import sheets

QUESTION = {"find": questions.find_sheet}

urlpatterns = [
    path("course/practice/", sittings.practice, name="practice"),
    path("course/exam/", sittings.exam, name="exam"),
    path("course/cases/<uuid:public_id>/", questions.question, name="question"),
    path("course/cases/<uuid:public_id>/keep/", questions.keep, name="keep-question"),
    path("course/cases/<uuid:public_id>/transcript/", sheets.transcript, QUESTION, name="question-transcript"),
    path("course/cases/<uuid:public_id>/quote/", sheets.quote, QUESTION, name="question-quote"),
    path("people/exam-tries/", tries.tries, name="exam-tries"),
    path("people/exam-tries/<uuid:public_id>/allow/", tries.allow, name="allow-exam-try"),
]
