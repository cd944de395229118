"""The pages of two-step sign-in."""

from base64 import b64encode
from contextlib import suppress

from allauth.account.stages import LoginStageController
from allauth.mfa.adapter import get_adapter
from allauth.mfa.totp.internal.auth import generate_totp_secret
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from accounts.actions import second_factors
from accounts.http import Request
from accounts.refusals import refusals_on
from accounts.secrets import LostKey, seal, unseal
from accounts.signin import sessions
from accounts.signin.forms import CodeForm
from accounts.signin.throttles import trying_a_code

PENDING_SECRET = "pending_app_secret"


@login_not_required
@sensitive_post_parameters()
def give_code(request: HttpRequest) -> HttpResponse:
    """allauth holds every sign-in here, by password or by OpenID, of someone who has an app."""
    stage = LoginStageController.enter(request, "mfa_authenticate")
    if not (stage and second_factors.has_second_factor(stage.login.user)):
        return redirect("account_login")
    user, form = stage.login.user, _code_form(request)
    if form.is_valid():
        with refusals_on(form):
            with trying_a_code(request, user):
                second_factors.use_code(user=user, code=form.cleaned_data["code"])
            response: HttpResponse = stage.exit()
            sessions.note_code(request, user)
            return response
    return render(request, "accounts/signin/give_code.html", {"form": form, "email": user.email})


@sensitive_post_parameters()
def second_factor(request: Request) -> HttpResponse:
    return _manage(request) if second_factors.has_second_factor(request.user) else _set_up(request)


def _set_up(request: Request) -> HttpResponse:
    if not sessions.is_fresh(request):
        return render(request, "accounts/signin/sign_in_first.html")
    if PENDING_SECRET not in request.session:  # Kept, so that a reload does not spoil what was scanned.
        request.session[PENDING_SECRET] = seal(generate_totp_secret())
    user, secret, form = request.user, unseal(request.session[PENDING_SECRET]), _code_form(request)
    form.fields["code"].help_text = ""
    if form.is_valid():
        with refusals_on(form):
            codes = second_factors.add_second_factor(actor=user, secret=secret, code=form.cleaned_data["code"])
            del request.session[PENDING_SECRET]
            update_session_auth_hash(request, user)
            sessions.note_code(request, user)
            return _show_codes(request, codes)
    adapter = get_adapter()
    picture = adapter.build_totp_svg(adapter.build_totp_url(user, secret))
    context = {
        "form": form,
        "picture": b64encode(picture.encode()).decode(),
        "key": " ".join(secret[start : start + 4] for start in range(0, len(secret), 4)),
    }
    return render(request, "accounts/signin/set_up.html", context)


def _manage(request: Request) -> HttpResponse:
    user, form = request.user, _code_form(request)
    if "do" not in request.POST:  # The set-up form, sent again by a reload.
        form = CodeForm()
    if form.is_valid():
        with refusals_on(form):
            with trying_a_code(request, user):
                second_factors.use_code(user=user, code=form.cleaned_data["code"])
            if request.POST["do"] != "remove":
                return _show_codes(request, second_factors.replace_recovery_codes(actor=user))
            second_factors.remove_second_factor(actor=user)
            update_session_auth_hash(request, user)
            request.session.pop(sessions.CODE_GIVEN_BY, None)
            sessions.note_sign_in(request)  # They have just shown who they are.
            messages.success(request, "The old app and its recovery codes no longer work.")
            return redirect("second-factor")
    context: dict[str, object] = {"form": form}
    with suppress(LostKey):
        context["codes_left"] = second_factors.codes_left(user)
    return render(request, "accounts/signin/manage.html", context)


def _code_form(request: HttpRequest) -> CodeForm:
    return CodeForm(request.POST if request.method == "POST" else None)


def _show_codes(request: Request, codes: list[str]) -> HttpResponse:
    # No redirect, so that there is no page on which to read them again.
    return render(request, "accounts/signin/recovery_codes.html", {"codes": [f"{c[:5]} {c[5:]}" for c in codes]})
