from django.urls import path

from findings.register import views

urlpatterns = [
    path("environments/<uuid:public_id>/findings/", views.register, name="findings"),
    path("environments/<uuid:public_id>/findings/new/", views.new_finding, name="new-finding"),
    path("findings/<uuid:public_id>/", views.finding_page, name="finding"),
    path("findings/<uuid:public_id>/edit/", views.edit_finding, name="edit-finding"),
    path("findings/<uuid:public_id>/set/", views.download_set, name="regression-set"),
    path("findings/<uuid:public_id>/set/change/", views.change_set, name="change-regression-set"),
    path("findings/<uuid:public_id>/set/sheet/", views.score_sheet, name="score-sheet"),
]
