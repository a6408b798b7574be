"""Which of a worker's questions still wait for an answer."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from ledger.models import Dispatch, Entry


def is_answered(question: str, todo: str = "todo") -> Exists:
    """For rows that name a question and its todo in these fields."""
    later = Entry.objects.filter(
        todo=OuterRef(todo), type=Entry.Type.REPLY, pk__gt=OuterRef(question)
    )
    return Exists(later.filter(Q(answers=None) | Q(answers=OuterRef(question))))


def questions_of(dispatch: Dispatch) -> QuerySet[Entry]:
    """Its own, and one that Coop asks in its stead; oldest first."""
    asked = Entry.objects.filter(todo=dispatch.todo_id, type=Entry.Type.QUESTION).order_by("id")
    return asked.filter(Q(dispatch=dispatch) | Q(pk=dispatch.question_id or 0))


def open_questions(dispatch: Dispatch) -> QuerySet[Entry]:
    return questions_of(dispatch).filter(~is_answered("pk"))
