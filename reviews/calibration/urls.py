from django.urls import path

from reviews.views import calibration

urlpatterns = [
    path("calibration/", calibration.board, name="calibration"),
    path("calibration/pauses/<uuid:public_id>/", calibration.pause, name="pause"),
    path("review/paused/<uuid:public_id>/", calibration.pause, name="own-pause"),
    path("escalations/pauses/<uuid:public_id>/", calibration.pause, name="pause-look"),
]
