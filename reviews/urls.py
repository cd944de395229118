from django.urls import path

from reviews.views import audits, calibration, canaries, concerns, escalations, review, rollouts

urlpatterns = [
    path("review/", review.next_review, name="next-review"),
    path("review/<uuid:public_id>/", review.review, name="review"),
    path("review/<uuid:public_id>/keep/", review.keep, name="keep-review"),
    path("review/<uuid:public_id>/skip/", review.skip, name="skip-review"),
    path("review/<uuid:public_id>/concern/", concerns.raise_concern, name="review-concern"),
    path("history/", review.history, name="history"),
    path("concerns/", concerns.concern_list, name="concerns"),
    path("concerns/new/", concerns.raise_concern, name="raise-concern"),
    path("concerns/<uuid:public_id>/", concerns.concern, name="concern"),
    path("escalations/", escalations.inbox, name="escalations"),
    path("escalations/unanimous/", escalations.next_unanimous, name="next-unanimous"),
    path("escalations/<uuid:public_id>/", escalations.escalation, name="escalation"),
    path("canaries/", canaries.pools, name="canary-pools"),
    path("canaries/<uuid:public_id>/retire/", canaries.retire, name="retire-canary"),
    path("canaries/confirm/<uuid:public_id>/", canaries.confirm, name="confirm-canary"),
    path("environments/<uuid:public_id>/canaries/", canaries.pool, name="canaries"),
    path("environments/<uuid:public_id>/canaries/new/", canaries.candidates, name="canary-candidates"),
    path("calibration/", calibration.board, name="calibration"),
    path("calibration/pauses/<uuid:public_id>/", calibration.pause, name="pause"),
    path("rollouts/<uuid:public_id>/", rollouts.rollout, name="rollout"),
    path("rollouts/<uuid:public_id>/beside/<uuid:other_id>/", rollouts.beside, name="beside"),
    path("rollouts/<uuid:public_id>/send-to-review/", rollouts.send_to_review, name="send-to-review"),
    path("runs/<uuid:public_id>/rollouts/", rollouts.browse_run, name="browse"),
    path("runs/<uuid:public_id>/audits/new/", audits.new_audit, name="new-audit"),
    path("runs/<uuid:public_id>/review-now/", audits.review_now, name="review-now"),
    path("audits/<uuid:public_id>/take-up/", audits.steer, {"action": "take-up"}, name="take-up-audit"),
    path("audits/<uuid:public_id>/stop/", audits.steer, {"action": "stop"}, name="stop-audit"),
    path("audits/<uuid:public_id>/extend/", audits.steer, {"action": "extend"}, name="extend-audit"),
]
