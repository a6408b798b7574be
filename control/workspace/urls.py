from django.urls import path, re_path

from control.workspace.views import (
    changes,
    conversation,
    fleet,
    home,
    lists,
    morning,
    queue,
    review,
    run,
    terminal,
    timeline,
    todo,
    usage,
)
from ledger.wire.vendors import SET_UP

app_name = "workspace"
urlpatterns = [
    path("", home.home, name="home"),
    path("todos", lists.todos, name="todos"),
    path("board", lists.board, name="board"),
    path("todos/<int:todo_id>", todo.todo, name="todo"),
    path("todos/<int:todo_id>/terminal", terminal.terminal, name="terminal"),
    path("todos/<int:todo_id>/conversation", conversation.conversation, name="conversation"),
    path("queue", queue.queue, name="queue"),
    path("fleet", fleet.fleet, name="fleet"),
    path("timeline", timeline.timeline, name="timeline"),
    path("review", review.review, name="review"),
    path("results/<int:result_id>", review.result, name="result"),
    path("morning", morning.morning, name="morning"),
    path("usage", usage.usage, name="usage"),
    # Fragments and dialogs.
    path("navigation", home.navigation, name="navigation"),
    path("palette", lists.palette, name="palette"),
    path("todos/<int:todo_id>/newest", conversation.newest, name="newest"),
    path("todos/<int:todo_id>/editor", todo.editor, name="editor"),
    re_path(r"^(?P<command>run|handover)$", run.dialog, name="run"),
    re_path(r"^confirm/(?P<action>close|steal|stop|make_way)$", todo.confirm, name="confirm"),
    re_path(r"^queue/(?P<kind>host|project)$", queue.limit_dialog, name="limit"),
    path("queue/budget", queue.budget_dialog, name="budget"),
    path("fleet/allow", fleet.allow_dialog, name="allow"),
    path("fleet/defaults", fleet.defaults_dialog, name="defaults"),
    path("fleet/chats", fleet.chats, name="chats"),
    path("review/second", review.second_dialog, name="second"),
    path("review/revert", review.revert_dialog, name="revert"),
    path("fleet/check", review.check_dialog, name="check"),
    path("fleet/host", fleet.host_dialog, name="host"),
    *(path(f"fleet/{n}", fleet.set_up_dialog, {"vendor": n}, name="set_up") for n in SET_UP),
    re_path(
        r"^fleet/(?P<part>project|checkout|permissions)$", fleet.project_dialog, name="project"
    ),
    # Every change.
    path("do/<str:name>", changes.change, name="do"),
]
