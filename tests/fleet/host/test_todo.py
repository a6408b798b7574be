import subprocess
import time

import pytest

from tests.support.links import chat_environment, todo

AWKWARD = "한글 🎉 'a' \"b\" $(c) `d`\nsecond line"


@pytest.mark.parametrize(
    ("words", "params"),
    [
        (["enroll", "3f9c", "--page", "2"], {"marker": "3f9c", "page": 2}),
        (["accept", "--page=3", "0123"], {"token": "0123", "page": 3}),
        (["decline", "123", "456"], {"token": "123", "reason": "456"}),
        (["take", "#12"], {"id": 12}),
        (["LIST"], {}),
        (["show"], {}),
        (["show", "7"], {"id": 7}),
        (["note", AWKWARD], {"text": AWKWARD}),
        (["note", "7", "42"], {"id": 7, "text": "42"}),
        (["ask", "--force or not?"], {"question": "--force or not?"}),
        (["done", "- one", "--unpushed", "-x"], {"report": "- one", "unpushed": "-x"}),
        (["release", "7", "--", "--help"], {"id": 7, "reason": "--help"}),
        (["add", "2027", "--body", "-"], {"title": "2027", "body": AWKWARD}),
    ],
)
def test_arguments_reach_office_unchanged(office, words, params):
    ran = todo(office.home, *words, stdin=f"{AWKWARD}\n")

    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "Recorded.\n", "")
    (call,) = office.calls
    assert call.pop("made_at") + call.pop("waited") <= time.time()
    chat = {"vendor": "claude", "native_id": "chat-1"}
    assert call == {"verb": words[0].lower(), "params": params, **chat, "spooled": False}


def test_misuse_is_explained_and_neither_sent_nor_spooled(away):
    for words, complaint in [
        ([], "todo enroll MARKER"),
        (["run", "7"], "no verb `run`"),
        (["done", "7"], "done needs report"),
        (["done", " "], "done needs report"),
        (["done", "all", "good"], "id must be a number"),
        (["done", "7", "all", "good"], "Too many arguments"),
        (["done", "ok", "--unpushed"], "--unpushed needs a value"),
        (["done", "--force"], "no option --force"),
        (["add", "-", "--body", "-"], "Only one argument"),
        (["take", "seven"], "id must be a number"),
        (["show", "seven"], "id must be a number"),
        (["add", "가" * 501], "the limit is 500"),
        (["note", "-"], "over 200,000 characters"),
    ]:
        ran = todo(away.home, *words, stdin="가" * 200_001)
        assert (ran.returncode, complaint in ran.stderr) == (2, True), (words, ran.stderr)
    assert not (away.home / "spool").exists()


def test_text_at_the_limit_is_taken(office):
    todo(office.home, "note", "-", stdin="가" * 200_000 + "\n")
    assert office.calls[0]["params"] == {"text": "가" * 200_000}


def test_bytes_that_are_not_text_cannot_poison_the_ledger(office):
    todo(office.home, "note", b"caf\xe9")
    assert office.calls[0]["params"] == {"text": "caf\ufffd"}


def test_the_chat_is_known_from_the_environment(office):
    outside = todo(office.home, "list", env={})
    todo(office.home, "list", env={"CODEX_THREAD_ID": "thread-1"})

    assert outside.returncode == 1
    assert "only inside a Claude Code or Codex chat" in outside.stderr
    assert [(call["vendor"], call["native_id"]) for call in office.calls] == [("codex", "thread-1")]


def test_a_refusal_is_printed_and_fails(office):
    office.answer = lambda call: {"text": "아니요", "ok": False}
    ran = todo(office.home, "done", "Finished", env=chat_environment(LC_ALL="C"))
    assert (ran.returncode, ran.stdout) == (1, "아니요\n")


def test_acceptance_lifts_the_lock_on_the_host(office):
    office.answer = lambda call: {"text": "Envelope", "ok": True, "unlock": "3f9c"}
    todo(office.home, "accept", "token")
    assert (office.home / "accepted" / "3f9c").exists()


def test_a_checkout_cannot_shadow_what_todo_imports(office, scratch):
    (scratch / "json.py").write_text("raise SystemExit(9)")
    env = chat_environment(PYTHONPATH=str(scratch))
    assert subprocess.run([office.home / "bin/todo", "list"], cwd=scratch, env=env).returncode == 0
