from django.urls import include, path

from reviews.views import (
    audits,
    concerns,
    escapes,
    flaws,
    review,
    rollouts,
    rulings,
    sheets,
    transcripts,
)

VERDICT = {"find": review.find_sheet}

urlpatterns = [
    # Patterns are tried in order, so the most used come first.
    path("review/", review.next_review, name="next-review"),
    path("review/<uuid:public_id>/", review.review, name="review"),
    path("review/<uuid:public_id>/keep/", review.keep, name="keep-review"),
    path("review/<uuid:public_id>/skip/", review.skip, name="skip-review"),
    path("review/<uuid:public_id>/concern/", concerns.raise_concern, name="review-concern"),
    path("review/<uuid:public_id>/transcript/", sheets.transcript, VERDICT, name="review-transcript"),
    path("review/<uuid:public_id>/quote/", sheets.quote, VERDICT, name="review-quote"),
    path("review/<uuid:public_id>/others/<int:number>/", flaws.sibling_transcript, name="review-sibling"),
    path("review/<uuid:public_id>/others/<int:number>/ranking/", flaws.ranking, name="review-ranking"),
    path("review/<uuid:public_id>/flaw/", flaws.questions, name="review-flaw"),
    path("review/<uuid:public_id>/escape/", escapes.report_escape, name="review-escape"),
    path("escapes/", escapes.escape_list, name="escapes"),
    path("escapes/<uuid:public_id>/", escapes.escape, name="escape"),
    path("transcripts/<uuid:public_id>/", transcripts.of_rollout, name="transcript"),
    path("history/", review.history, name="history"),
    path("concerns/", concerns.concern_list, name="concerns"),
    path("concerns/new/", concerns.raise_concern, name="raise-concern"),
    path("concerns/<uuid:public_id>/", concerns.concern, name="concern"),
    path("environments/<uuid:public_id>/rulings/", rulings.ruling_list, name="rulings"),
    path("rulings/<uuid:public_id>/withdraw/", rulings.withdraw, name="withdraw-ruling"),
    path("rollouts/<uuid:public_id>/", rollouts.rollout, name="rollout"),
    path("rollouts/<uuid:public_id>/beside/<uuid:other_id>/", rollouts.beside, name="beside"),
    path("rollouts/<uuid:public_id>/send-to-review/", rollouts.send_to_review, name="send-to-review"),
    path("runs/<uuid:public_id>/rollouts/", rollouts.browse_run, name="browse"),
    path("runs/<uuid:public_id>/review-now/", audits.review_now, name="review-now"),
    path("audits/<uuid:public_id>/take-up/", audits.take_up, name="take-up-audit"),
    path("audits/<uuid:public_id>/stop/", audits.stop, name="stop-audit"),
    path("audits/<uuid:public_id>/extend/", audits.extend, name="extend-audit"),
    path("", include("reviews.hours.urls")),
    path("", include("reviews.calibration.urls")),
    path("", include("reviews.canaries.urls")),
    path("", include("reviews.escalations.urls")),
]
