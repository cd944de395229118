from django.urls import path

from accounts.signin import openid, second_factor
from accounts.signin.presence import presence
from accounts.views import offboarding, people, site

urlpatterns = [
    # allauth looks for the names mfa_authenticate and openid_connect_callback.
    path("accounts/login/code/", second_factor.give_code, name="mfa_authenticate"),
    path("accounts/two-step/", second_factor.second_factor, name="second-factor"),
    path("accounts/presence/", presence, name="presence"),
    path("accounts/openid/", openid.start, name="openid"),
    path(
        "accounts/openid/callback/", openid.callback, {"provider_id": openid.PROVIDER}, name="openid_connect_callback"
    ),
    path("people/<uuid:public_id>/reset-second-factor/", people.reset_second_factor, name="reset-second-factor"),
    path("people/<uuid:public_id>/off-board/", offboarding.offboard, name="offboard-person"),
    path("settings/two-step/", site.second_factor_rule, name="second-factor-rule"),
]
