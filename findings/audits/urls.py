from django.urls import path

from findings.views import audits, flaws

urlpatterns = [
    path("audits/<uuid:public_id>/", audits.audit_page, name="audit"),
    path("audits/<uuid:public_id>/rollouts/", audits.audit_items, name="audit-items"),
    path("audits/<uuid:public_id>/flaws/<slug:kind>/", flaws.flawed_rollouts, name="audit-flaws"),
]
