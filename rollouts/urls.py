from django.urls import path

from rollouts.uploads import views as uploads

urlpatterns = [
    path("imports/new/", uploads.upload, name="upload"),
    path("imports/<uuid:public_id>/", uploads.show_import, name="import"),
]
