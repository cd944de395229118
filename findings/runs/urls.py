from django.urls import path

from findings.views import overviews

urlpatterns = [
    path("environments/<uuid:public_id>/", overviews.environment_page, name="environment"),
    path("runs/<uuid:public_id>/", overviews.run_page, name="run"),
]
