from allauth.account import views as allauth_views
from django.urls import path

from accounts.models import Domain, Organisation, Tier
from accounts.views import invitations, people, signin, site, trail
from accounts.webhooks import views as webhooks

urlpatterns = [
    # Of allauth's pages, only those that need no mail server, and no open sign-up.
    path("accounts/login/", signin.sign_in, name="account_login"),
    path("accounts/logout/", allauth_views.logout, name="account_logout"),
    path("accounts/inactive/", allauth_views.account_inactive, name="account_inactive"),
    path("accounts/password/change/", signin.change_password, name="account_change_password"),
    path("accounts/password/reset/<str:secret>/", signin.reset_password, name="reset-password"),
    path("accounts/join/<str:secret>/", signin.accept_invitation, name="accept-invitation"),
    path("people/", people.people, name="people"),
    path("people/<uuid:public_id>/", people.person, name="person"),
    path("people/<uuid:public_id>/vet/", people.vet_person, name="vet-person"),
    path("people/<uuid:public_id>/waive-exam/", people.waive_exam, name="waive-exam"),
    path("people/<uuid:public_id>/require-exam/", people.require_exam, name="require-exam"),
    path("people/<uuid:public_id>/deactivate/", people.set_active, {"active": False}, name="deactivate-person"),
    path("people/<uuid:public_id>/reactivate/", people.set_active, {"active": True}, name="reactivate-person"),
    path("people/<uuid:public_id>/password-link/", people.password_link, name="password-link"),
    path("vettings/<uuid:public_id>/withdraw/", people.withdraw_vetting, name="withdraw-vetting"),
    path("invitations/", invitations.invitations, name="invitations"),
    path("invitations/team/", invitations.invite_team, name="invite-team"),
    path("invitations/<uuid:public_id>/renew/", invitations.renew_invitation, name="renew-invitation"),
    path("invitations/<uuid:public_id>/withdraw/", invitations.withdraw_invitation, name="withdraw-invitation"),
    path("settings/", site.site_settings, name="site-settings"),
    path("settings/single-person-mode/", site.single_person_mode, name="single-person-mode"),
    path("settings/tiers/<uuid:public_id>/", site.rename, {"model": Tier}, name="rename-tier"),
    path("settings/domains/<uuid:public_id>/", site.rename, {"model": Domain}, name="rename-domain"),
    path("settings/organisations/<uuid:public_id>/", site.rename, {"model": Organisation}, name="rename-organisation"),
    path("settings/webhooks/", webhooks.webhooks, name="webhooks"),
    path("settings/webhooks/<uuid:public_id>/test/", webhooks.try_webhook, name="try-webhook"),
    path("settings/webhooks/<uuid:public_id>/remove/", webhooks.remove_webhook, name="remove-webhook"),
    path("settings/webhooks/deliveries/<uuid:public_id>/again/", webhooks.send_again, name="resend-webhook"),
    path("audit-trail/", trail.audit_trail, name="audit-trail"),
    path("audit-trail/export/", trail.export_trail, name="export-trail"),
]
