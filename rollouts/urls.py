from django.urls import path

from rollouts import views
from rollouts.assistant.views import endpoint_settings
from rollouts.guides.views import reading_guide
from rollouts.reward.views import reward
from rollouts.uploads import views as uploads

urlpatterns = [
    path("settings/assistant/", endpoint_settings, name="assistant-settings"),
    path("environments/<uuid:public_id>/reading/", reading_guide, name="reading-guide"),
    path("imports/new/", uploads.upload, name="upload"),
    path("imports/uploads/<uuid:public_id>/", uploads.pending_upload, name="pending-upload"),
    path("imports/uploads/<uuid:public_id>/cancel/", uploads.cancel_upload, name="cancel-upload"),
    path("imports/mappings/<uuid:public_id>/delete/", uploads.delete_mapping, name="delete-mapping"),
    path("imports/<uuid:public_id>/", uploads.show_import, name="import"),
    path("imports/<uuid:public_id>/remove/", views.remove_import, name="remove-import"),
    path("runs/<uuid:public_id>/export/", views.export, name="export"),
    path("environments/<uuid:public_id>/reward/", reward, name="environment-reward"),
]
