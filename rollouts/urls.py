from django.urls import path

from rollouts import views
from rollouts.reward.views import reward
from rollouts.uploads import views as uploads

urlpatterns = [
    path("imports/new/", uploads.upload, name="upload"),
    path("imports/<uuid:public_id>/", uploads.show_import, name="import"),
    path("imports/<uuid:public_id>/remove/", views.remove_import, name="remove-import"),
    path("runs/<uuid:public_id>/export/", views.export, name="export"),
    path("environments/<uuid:public_id>/reward/", reward, name="environment-reward"),
]
