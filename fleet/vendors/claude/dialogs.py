"""What a dialog asks, in words for someone who cannot see it."""

import json

from fleet.vendors.claude.events import Event
from fleet.vendors.claude.records import Job
from fleet.vendors.claude.transcripts import Tail
from fleet.vendors.values import joined, listed, part, text

MAX_WORDS = 6000  # generous, since secrets are masked later and a cut one would slip through
MAIN_INPUTS = ("command", "file_path", "notebook_path", "url", "query", "pattern")


def asking(call: Event) -> str:
    if call.tool == "AskUserQuestion":
        return _questions(listed(call.input, "questions"))
    if call.tool == "ExitPlanMode":
        return f"A plan to approve: {text(call.input, 'plan')}"[:MAX_WORDS]
    return f"Permission for {doing(call)}"


def doing(call: Event) -> str:
    return f"{call.tool}: {subject_of(call)}"[:MAX_WORDS]


def hooked_call(request: object) -> Event | None:
    """From what a PermissionRequest hook was given."""
    tool = text(request, "tool_name")
    return Event("called", tool=tool, input=part(request, "tool_input")) if tool else None


def open_dialog(job: Job, tail: Tail, opened_at: float, running: list[Event]) -> str:
    """The dialog that the job shows, unless its call has been seen to run."""
    if not job.needs.startswith(("approve ", "answer:")):
        return ""
    pending = [call for call in tail.pending() if call not in running]
    if call := next((call for call in pending if _is_about(job.needs, call)), None):
        return asking(call)
    if any(_is_about(job.needs, call) for call in running + _finished_since(tail, opened_at)):
        return ""
    if (hooked := hooked_call(job.dialog)) and _is_about(job.needs, hooked):
        return asking(hooked)
    if job.needs.startswith("answer:"):
        return _questions(job.questions) or job.needs.removeprefix("answer:").strip()
    if job.needs == "approve plan":
        return "A plan to approve."
    return f"Permission for {job.needs.removeprefix('approve ')}"


def _finished_since(tail: Tail, opened_at: float) -> list[Event]:
    finished = {result.call_id for result in tail.of("result") if result.at > opened_at}
    return [call for call in tail.of("called") if call.call_id in finished]


def _is_about(needs: str, call: Event) -> bool:
    """`needs` is one line, cut at 800 characters, and names some tools by their label."""
    if call.tool == "AskUserQuestion":
        asked = [text(question, "question") for question in listed(call.input, "questions")]
        return any(words and _squeezed(words)[:200] in _squeezed(needs) for words in asked)
    if call.tool == "ExitPlanMode":
        return needs == "approve plan"
    if call.tool.startswith("mcp__"):
        return call.tool.rpartition("__")[2] in needs
    shown, subject = _squeezed(needs.partition(": ")[2]), _squeezed(subject_of(call))
    if shown.endswith("…"):
        return subject.startswith(shown[:-1])
    return bool(shown) and (subject == shown or subject.endswith(f"/{shown}"))


def _squeezed(words: str) -> str:
    return "".join(words.split())


def subject_of(call: Event) -> str:
    main = next(filter(None, (text(call.input, name) for name in MAIN_INPUTS)), "")
    if main and not call.tool.startswith("mcp__"):
        return main
    return json.dumps(call.input, ensure_ascii=False)


def _questions(questions: list[object]) -> str:
    return "\n".join(map(_question, questions))[:MAX_WORDS]


def _question(question: object) -> str:
    options = [
        "- " + joined((text(option, "label"), text(option, "description")), ": ")
        for option in listed(question, "options")
    ]
    return "\n".join([text(question, "question"), *options])
