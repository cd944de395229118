from django.urls import path

from findings.audits.views import lists, planning, result

urlpatterns = [
    path("runs/<uuid:public_id>/audits/new/", planning.new_audit, name="new-audit"),
    path("runs/<uuid:public_id>/sample-more/", planning.sample_more, name="sample-more"),
    path("audits/<uuid:public_id>/", result.audit_page, name="audit"),
    path("audits/<uuid:public_id>/rollouts/", lists.audit_items, name="audit-items"),
    path("audits/<uuid:public_id>/by-field/", result.audit_split, name="audit-split"),
    path("audits/<uuid:public_id>/flagged/", lists.audit_flagged, name="audit-flagged"),
    path("audits/<uuid:public_id>/flaws/<slug:kind>/", lists.audit_flawed, name="audit-flaws"),
]
