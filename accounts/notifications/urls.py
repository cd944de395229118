from django.urls import path

from accounts.notifications import views

urlpatterns = [
    path("notifications/", views.notification_list, name="notifications"),
    path("notifications/read/", views.read_all, name="read-notifications"),
    path("notifications/email/", views.choose_email, name="choose-email"),
    path("notifications/<uuid:public_id>/", views.open_notification, name="open-notification"),
    path("settings/email/", views.mail_settings, name="mail-settings"),
]
