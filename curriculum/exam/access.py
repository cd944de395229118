from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from curriculum.exam.models import Question, Sitting


def questions_for(user: User) -> QuerySet[Question]:
    """One's own, up to the one that is due."""
    earlier = Question.objects.filter(sitting=OuterRef("sitting"), position__lt=OuterRef("position"), answer=None)
    return Question.objects.filter(~Exists(earlier), sitting__user=user)


def readable_questions(user: User) -> QuerySet[Question]:
    """An exam case closes once it is answered, so that nobody can collect the bank afterwards."""
    return questions_for(user).filter(Q(answer=None) | Q(sitting__kind=Sitting.Kind.PRACTICE))


def due_question(user: User, kind: str) -> Question | None:
    return questions_for(user).filter(sitting__kind=kind, answer=None).first()


def tries_overseen_by(user: User) -> QuerySet[Sitting]:
    return Sitting.objects.filter(kind=Sitting.Kind.EXAM) if user.is_admin else Sitting.objects.none()
