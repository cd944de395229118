from allauth.account.auth_backends import AuthenticationBackend
from django.db.models import QuerySet

from accounts.models import User
from accounts.prepared import prepared


class Backend(AuthenticationBackend):
    def get_user(self, user_id: int) -> User | None:
        return _signed_in.first(user_id)


@prepared
def _signed_in(user_id: int) -> QuerySet[User]:
    """With their tier, which says on every request whether they need a second factor."""
    return User.objects.filter(pk=user_id, is_active=True).select_related("tier").order_by("pk")
