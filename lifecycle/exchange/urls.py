from django.urls import path

from lifecycle.exchange import views

urlpatterns = [
    path("environments/import/", views.import_environment, name="import-environment"),
    path("environments/<uuid:public_id>/file/", views.environment_file, name="environment-file"),
    path("environments/<uuid:public_id>/file/download/", views.download, name="download-environment"),
]
