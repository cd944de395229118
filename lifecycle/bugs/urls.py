from django.urls import path

from lifecycle.bugs import views

urlpatterns = [
    path("bug-reports/", views.queue, name="bug-queue"),
    path("bug-reports/<uuid:public_id>/", views.bug_page, name="bug"),
    path("bug-reports/split/<uuid:public_id>/", views.split, name="split-bug-report"),
    path("environments/<uuid:public_id>/bug-reports/", views.bug_list, name="bug-reports"),
    path("environments/<uuid:public_id>/bug-reports/policy/", views.policy, name="bug-policy"),
]
