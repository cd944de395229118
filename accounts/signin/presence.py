from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse

from accounts.models import User
from accounts.signin import sessions


@login_not_required
def presence(request: HttpRequest) -> JsonResponse:
    """Who is signed in, and for how much longer. Like any request, it counts as activity unless it says otherwise."""
    user = request.user
    if not isinstance(user, User) or (sessions.owes_a_code(request, user) and not sessions.is_fresh(request)):
        return JsonResponse({"person": None, "seconds": None})
    return JsonResponse({"person": user.public_id, "seconds": sessions.seconds_left(request)})
