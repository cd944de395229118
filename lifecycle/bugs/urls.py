from django.urls import path

from lifecycle.bugs import api, views

urlpatterns = [
    path("bug-reports/", views.queue, name="bug-queue"),
    path("bug-reports/<uuid:public_id>/", views.bug_page, name="bug"),
    path("bug-reports/split/<uuid:public_id>/", views.split, name="split-bug-report"),
    path("environments/<uuid:public_id>/bug-reports/", views.bug_list, name="bug-reports"),
    path("environments/<uuid:public_id>/bug-reports/policy/", views.policy, name="bug-policy"),
    path("api/v1/bug-reports/", api.Reports.as_view(), name="api-bug-reports"),
    path("api/v1/bug-reports/briefing/", api.Briefing.as_view(), name="api-bug-briefing"),
    path("api/v1/bug-reports/<uuid:public_id>/", api.OneReport.as_view(), name="api-bug-report"),
]
