from django.urls import path

from lifecycle.redteam.views import canary, checking, overview, sending

urlpatterns = [
    path("environments/<uuid:public_id>/red-team/", overview.red_team, name="red-team"),
    path("environments/<uuid:public_id>/red-team/write/", sending.write, name="write-probe"),
    path("environments/<uuid:public_id>/red-team/upload/", sending.upload, name="upload-probes"),
    path("environments/<uuid:public_id>/red-team/hole/", sending.report_hole, name="report-hole"),
    path("probes/<uuid:public_id>/", checking.probe, name="probe"),
    path("probes/<uuid:public_id>/transcript/", checking.transcript, name="probe-transcript"),
    path("probes/<uuid:public_id>/canary/", canary.fit, name="probe-canary"),
]
