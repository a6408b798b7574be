"""The page that shows a worker's own terminal."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from control.signin.middleware import CONTENT_SECURITY_POLICY
from control.terminal.opening import chat_of
from control.workspace.views.pages import workspace
from ledger.queries.lookups import todo_numbered
from ledger.wire import terms

# xterm.js writes its colours and sizes as styles. Scripts stay as strict as on any page.
POLICY = f"{CONTENT_SECURITY_POLICY}; style-src 'self' 'unsafe-inline'"


@workspace
def terminal(request: HttpRequest, todo_id: int) -> HttpResponse:
    todo = todo_numbered(terms.TODO.parse("id", todo_id))
    response = render(request, "workspace/terminal.html", {"todo": todo, "session": chat_of(todo)})
    response["Content-Security-Policy"] = POLICY
    return response
