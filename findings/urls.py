from django.urls import path

from findings.views import audits, flaws, overviews

urlpatterns = [
    path("environments/<uuid:public_id>/", overviews.environment_page, name="environment"),
    path("runs/<uuid:public_id>/", overviews.run_page, name="run"),
    path("audits/<uuid:public_id>/", audits.audit_page, name="audit"),
    path("audits/<uuid:public_id>/rollouts/", audits.audit_items, name="audit-items"),
    path("audits/<uuid:public_id>/flaws/<slug:kind>/", flaws.flawed_rollouts, name="audit-flaws"),
]
