from django.urls import path

from reviews.canaries.views import confirming, own_templates, planting, pool
from reviews.views import sheets

CANARY = {"find": confirming.find_sheet}

urlpatterns = [
    path("canaries/", pool.pools, name="canary-pools"),
    path("canaries/<uuid:public_id>/", pool.one_canary, name="canary"),
    path("canaries/<uuid:public_id>/keep/", pool.steer, {"action": "keep"}, name="keep-held-canary"),
    path("canaries/<uuid:public_id>/spend/", pool.steer, {"action": "spend"}, name="spend-canary"),
    path("canaries/<uuid:public_id>/retire/", pool.steer, {"action": "retire"}, name="retire-canary"),
    path("canaries/confirm/<uuid:public_id>/", confirming.confirm, name="confirm-canary"),
    path("canaries/confirm/<uuid:public_id>/keep/", sheets.keep, CANARY, name="keep-canary"),
    path("canaries/confirm/<uuid:public_id>/quote/", sheets.quote, CANARY, name="canary-quote"),
    path("canaries/confirm/<uuid:public_id>/transcript/", sheets.transcript, CANARY, name="canary-transcript"),
    path("canaries/plant/<uuid:public_id>/", planting.plant, name="plant-canary"),
    path("canaries/plant/<uuid:public_id>/<slug:kind>/", planting.plant, name="plant-kind"),
    path("environments/<uuid:public_id>/canaries/", pool.pool, name="canaries"),
    path("environments/<uuid:public_id>/canaries/new/", confirming.candidates, name="canary-candidates"),
    path("environments/<uuid:public_id>/canaries/templates/", own_templates.own_templates, name="planting-templates"),
]
