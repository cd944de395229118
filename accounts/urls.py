from django.urls import path
from django.views.generic import RedirectView

urlpatterns = [
    path("accounts/join/<str:secret>/", RedirectView.as_view(url="/"), name="accept-invitation"),
]
