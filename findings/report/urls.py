from django.urls import path

from findings.report import views

urlpatterns = [
    path("audits/<uuid:public_id>/report/", views.audit_report, name="audit-report"),
    path("audits/<uuid:public_id>/report/ask/", views.ask_for_signature, name="ask-for-signature"),
    path("audits/<uuid:public_id>/report/draft.<slug:kind>", views.unsigned_file, name="unsigned-report-file"),
    path("audits/drafts/<uuid:public_id>/", views.check_report, name="check-report"),
    path("audits/drafts/<uuid:public_id>/draft.<slug:kind>", views.prepared_file, name="prepared-report-file"),
    path("audits/reports/<uuid:public_id>/", views.signed_report, name="report"),
    path("audits/reports/<uuid:public_id>/report.<slug:kind>", views.signed_file, name="report-file"),
]
