from django.urls import path

from reviews.views import canaries, sheets

CANARY = {"find": canaries.find_sheet}

urlpatterns = [
    path("canaries/", canaries.pools, name="canary-pools"),
    path("canaries/<uuid:public_id>/retire/", canaries.retire, name="retire-canary"),
    path("canaries/confirm/<uuid:public_id>/", canaries.confirm, name="confirm-canary"),
    path("canaries/confirm/<uuid:public_id>/keep/", sheets.keep, CANARY, name="keep-canary"),
    path("canaries/confirm/<uuid:public_id>/quote/", sheets.quote, CANARY, name="canary-quote"),
    path("canaries/confirm/<uuid:public_id>/transcript/", sheets.transcript, CANARY, name="canary-transcript"),
    path("environments/<uuid:public_id>/canaries/", canaries.pool, name="canaries"),
    path("environments/<uuid:public_id>/canaries/new/", canaries.candidates, name="canary-candidates"),
]
