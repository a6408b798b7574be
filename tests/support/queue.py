"""The queue on a ledger whose hosts and chats do not exist."""

from fleet.queue.duty import run_queue
from fleet.scheduler import Beat
from ledger import clock
from ledger.commands import assignments, bindings, invitations, overrides, places, queue
from ledger.commands.readings import Observation, observe
from ledger.models import Evidence, Host
from ledger.queries.lookups import active_assignment
from tests.support.ledger import OWNER, WORKER, a_plan, a_todo, fresh


class Tasks:
    """Stands where the dispatcher does, and only keeps the names of what it is asked to run."""

    def __init__(self):
        self.asked = []

    def start(self, job, pause):
        self.asked.append((job.task.rpartition(".")[2], *job.args))
        return True


def beat():
    """One beat of the queue's duty. Gives the tasks that it asked for."""
    hosts, tasks = Host.objects.in_bulk(), Tasks()
    run_queue(Beat(clock.now(), 3600, hosts, None, tasks))
    return tasks.asked


def set_reachable(host="office", reachable=True):
    places.observe_host(Host.objects.get(name=host).pk, reachable=reachable)


def queued(todo=None, **plan):
    """Gives the todo."""
    todo = todo or a_todo()
    queue.enqueue(OWNER, {todo.pk: a_plan(**plan)})
    return todo


def find_chat(todo):
    assignment = active_assignment(todo.pk)
    assignments.begin(assignment.pk)
    return assignments.found(assignment.pk, f"chat-{assignment.pk}", assignment.folder)


def accept(todo):
    """For a todo that has started. Gives the dispatch."""
    session = find_chat(todo)
    dispatch = invitations.enroll(WORKER, active_assignment(todo.pk).pk)
    return invitations.accept(WORKER, dispatch.token, session.pk, {})


def finish(dispatch, commits=(), report="Fixed it."):
    dispatch = bindings.keep_report(WORKER, dispatch.pk, report)
    bindings.resolve(WORKER, dispatch, report)
    found = [{"id": commit, "own": True} for commit in commits]
    Evidence.objects.filter(dispatch=dispatch).update(state="recorded", commits=found)


def fail(todo, reason="Not signed in."):
    assignments.fail(active_assignment(todo.pk).pk, reason, expected="prepared")


def reads(session, activity, **more):
    observe({fresh(session): Observation(activity, **more)})


def a_night():
    """A queue with one entry at work, one held, and others that wait. Gives the todos' numbers."""
    set_reachable()
    table = queued(a_todo("Add the coupons table", scope="shop"))
    beat()
    accept(table)
    dropped, loose = (
        a_todo("Ask the bank about refunds"),
        a_todo("쿠폰 디자인 정하기", scope="shop"),
    )
    overrides.close(OWNER, dropped.pk, "Not needed.", dropped=True)
    after = [table.pk, loose.pk]
    checkout = a_todo("Apply coupons at checkout, once each", after=after, priority="high")
    todos = {
        "table": table,
        "loose": loose,
        "checkout": queued(checkout),
        "docs": queued(a_todo("Document coupons", after=[checkout.pk]), vendor="codex"),
        "refunds": queued(a_todo("Refund a coupon's share", after=[dropped.pk, checkout.pk])),
        "resizer": queued(a_todo("Remove the old image resizer")),
    }
    beat()
    return {name: todo.pk for name, todo in todos.items()}
