from django.urls import path

from findings.rollback import views

urlpatterns = [
    path("runs/<uuid:public_id>/rollback/", views.rollback_page, name="run-rollback"),
    path("runs/<uuid:public_id>/rollback/stop/", views.stop_search, name="stop-rollback"),
    path("runs/<uuid:public_id>/checkpoints/", views.checkpoints, name="run-checkpoints"),
    path("runs/<uuid:public_id>/parent/", views.parent, name="run-parent"),
]
