from django.urls import path

from reviews.hours.views import costs, own, ticks

urlpatterns = [
    path("hours/", own.own_hours, name="hours"),
    path("clock/training/", ticks.training, name="clock-training"),
    path("clock/review/<uuid:public_id>/", ticks.review, name="clock-review"),
    path("clock/case/<uuid:public_id>/", ticks.case, name="clock-case"),
    path("clock/canaries/<uuid:public_id>/", ticks.canaries, name="clock-canaries"),
    path("costs/", costs.costs, name="costs"),
    path("costs/rates/", costs.rates, name="rates"),
    path("costs/statements/no-vendor/", costs.statement, name="statement-no-vendor"),
    path("costs/statements/<uuid:public_id>/", costs.statement, name="statement"),
    path("costs/disputes/<uuid:public_id>/", costs.dispute, name="hours-dispute"),
]
