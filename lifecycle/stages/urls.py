from django.urls import path

from lifecycle.stages import views

urlpatterns = [
    path("environments/<uuid:public_id>/lifecycle/", views.lifecycle, name="lifecycle"),
    path("environments/<uuid:public_id>/send-back/", views.send_back, name="send-environment-back"),
    path("environments/<uuid:public_id>/freeze/", views.freeze, name="freeze-environment"),
    path("environments/<uuid:public_id>/lift-freeze/", views.lift_freeze, name="lift-freeze"),
    path("environments/<uuid:public_id>/retire/", views.retire, name="retire-environment"),
]
