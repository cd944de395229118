from django.urls import path

from reviews.calibration.views import board, feedback, pauses

urlpatterns = [
    path("calibration/", board.board, name="calibration"),
    path("calibration/auditors/<uuid:public_id>/", board.auditor, name="auditor-calibration"),
    path("calibration/vendors/<uuid:public_id>/", board.vendor, name="vendor-calibration"),
    path("calibration/domains/<uuid:public_id>/", board.domain, name="domain-calibration"),
    path("calibration/pauses/<uuid:public_id>/", pauses.decide, name="pause"),
    path("review/paused/<uuid:public_id>/", pauses.own, name="own-pause"),
    path("canaries/pauses/<uuid:public_id>/", pauses.look, name="pause-look"),
    path("history/feedback/", feedback.batches, name="feedback"),
    path("history/feedback/<uuid:public_id>/", feedback.item, name="feedback-item"),
]
