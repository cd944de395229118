from accounts.models import User


def may_set_limits(user: User) -> bool:
    return user.is_active and (user.is_researcher or user.is_admin)
