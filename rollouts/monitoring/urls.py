from django.urls import path

from rollouts.monitoring import views

urlpatterns = [
    path("environments/<uuid:public_id>/monitors/", views.monitors, name="monitors"),
    path("environments/<uuid:public_id>/monitors/new/", views.new_pattern, name="new-pattern"),
    path("environments/<uuid:public_id>/monitors/model/", views.language_model, name="language-model-monitor"),
    path("monitors/<uuid:public_id>/", views.monitor, name="monitor"),
    path("runs/<uuid:public_id>/monitors/", views.run_monitors, name="run-monitors"),
]
