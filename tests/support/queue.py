"""The queue on a ledger whose hosts and chats do not exist."""

from fleet.beat import Beat
from fleet.queue.duty import run_queue
from ledger import clock
from ledger.commands import assignments, bindings, invitations, places, queue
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
    queue.enqueue(OWNER, todo.pk, a_plan(**plan))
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
