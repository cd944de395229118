from django.urls import path

from findings.gates import views

urlpatterns = [
    path("environments/<uuid:public_id>/gates/", views.policy_page, name="gate-policy"),
    path("runs/<uuid:public_id>/gates/", views.run_gates, name="run-gates"),
    path("runs/<uuid:public_id>/gates/override/", views.override, name="override-gates"),
]
