import subprocess
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from fleet.vendors.claude import VENDOR, launching
from fleet.vendors.claude.permissions import PERMISSIONS
from fleet.vendors.interface import Launch, NotStarted
from ledger.wire.run_options import RunOptions
from tests.support.claude.bench import bash, claude_bench
from tests.support.claude.model import Call
from tests.support.claude.terminal import open_by_hand
from tests.support.links import local_link, script
from tests.support.processes import SYSTEM_PATH, until

IN_APP = Launch("f00d", "Run:\n'a b' enroll f00d & 안녕+", "w", "/a b/가게", True, RunOptions(), "")


def git(bench, *args):
    ran = subprocess.run(["git", *args], env=bench.env, cwd=bench.folder, capture_output=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.decode().strip()


@pytest.mark.live
def test_a_launch_is_found_with_its_prompt_effort_tools_and_environment(bench):
    script(bench.folder / "show", 'echo "worker=$COOP_WORKER"')
    bench.configure(permissions={"allow": ["Bash(./show)"]})
    prompt = bench.cue(bash("./show")) + " 안녕 `$(x)`\n'second' line"
    chat = bench.start(prompt, effort="xhigh", changes=False, permission="")
    assert VENDOR.identify(bench.link, chat) == (chat, str(bench.folder), "worker", prompt, ())
    request = bench.hears("worker=1")
    assert (request["session_id"], request["effort"]) == (chat, "xhigh")
    assert not {"EnterWorktree", "Edit", "Write", "NotebookEdit"} & set(request["tools"])
    assert (
        "--permission-mode" not in (bench.home / f".claude/jobs/{chat[:8]}/state.json").read_text()
    )
    assert VENDOR.find(bench.link, bench.launch_of(prompt)) is None


@pytest.mark.live
def test_a_launch_is_found_without_reading_other_jobs_and_also_without_its_note(bench, monkeypatch):
    launch = bench.launch_of("Hello.")
    VENDOR.launch(bench.link, launch)
    asked, read_all = [], bench.link.read_all
    monkeypatch.setattr(bench.link, "read_all", lambda *each: asked.extend(each) or read_all(*each))
    chat = until("the chat", lambda: VENDOR.find(bench.link, launch))
    assert {each.split("/")[-2] for each in asked if "/jobs/" in each} == {chat[:8]}

    [note] = Path(bench.link.facts.coop_home, "claude").iterdir()
    note.unlink()
    assert VENDOR.find(bench.link, launch) == chat


@pytest.mark.live
@pytest.mark.parametrize("name", ["home", "it's", "Dad's 집 (old)"])
def test_only_todo_runs_before_acceptance_and_the_lock_stays_lifted_after_a_wake(scratch, name):
    calls = []

    def office(call):
        calls.append(call)
        return {"text": bench.cue(read), "ok": True, "unlock": launch.marker}

    with claude_bench(scratch / name, office) as bench:
        (bench.folder / "sign").write_text("Open daily")
        read = Call("Read", {"file_path": str(bench.folder / "sign")})
        launch = bench.launch_of(bench.cue(read))
        VENDOR.launch(bench.link, launch)
        chat = until("the chat", lambda: VENDOR.find(bench.link, launch))
        bench.reads(chat, "idle", "Done.")
        assert not bench.requests_with("Open daily")

        bench.send(chat, bench.cue(bench.todo("accept abc123")))
        bench.hears("Open daily")
        assert [(call["verb"], call["native_id"]) for call in calls] == [("accept", chat)]

        bench.reads(chat, "idle", "Done.")
        VENDOR.stop(bench.link, chat)
        (bench.folder / "sign").write_text("Closed today")
        bench.send(chat, bench.cue(read))
        bench.hears("Closed today")


@pytest.mark.live
def test_commit_lets_a_worker_edit_commit_pull_and_push_but_not_force(bench):
    git(bench, "config", "--global", "user.name", "Test")
    git(bench, "config", "--global", "user.email", "test@example.com")
    git(bench, "init", "--bare", "-b", "main", "../origin")
    git(bench, "clone", "../origin", ".")
    git(bench, "commit", "--allow-empty", "-m", "First")
    git(bench, "push", "-u", "origin", "HEAD")
    steps = [
        Call("Write", {"file_path": str(bench.folder / "sign"), "content": "Open"}),
        bash("git add sign && git commit -m \"$(cat <<'EOF'\nAdd a sign\n\nWhy.\nEOF\n)\""),
        bash("git pull --rebase && git push"),
        bash("git push --force"),
    ]
    chat = bench.start(bench.cue(steps), permission="commit")
    bench.reads(chat, "needs_input", "git push --force")
    assert git(bench, "-C", "../origin", "log", "-1", "--format=%s") == "Add a sign"


@pytest.mark.live
def test_commit_only_lets_a_worker_commit_and_asks_before_a_push(bench):
    git(bench, "init", "-b", "main")
    git(bench, "config", "user.name", "Test")
    git(bench, "config", "user.email", "test@example.com")
    steps = [bash("git commit --allow-empty -m First"), bash("git push")]
    chat = bench.start(bench.cue(steps), permission="commitOnly")
    bench.reads(chat, "needs_input", "git push")
    assert git(bench, "log", "-1", "--format=%s") == "First"


@pytest.mark.live
def test_refusals_come_with_the_vendors_words_and_the_remedy(bench, monkeypatch):
    (bench.home / "other place").mkdir()
    with pytest.raises(NotStarted, match=r"(?s)not trusted.*cd '.*/other place' && claude"):
        bench.start(folder=str(bench.home / "other place"))
    with pytest.raises(NotStarted, match="--dangerously-skip-permissions"):
        bench.start(permission="bypassPermissions")
    with pytest.raises(NotStarted, match=r"cannot run in .*/nowhere"):
        bench.start(folder=str(bench.home / "nowhere"))
    with pytest.raises(NotStarted, match="acceptEdits, commitOnly, commit"):
        bench.start(permission="dropped")
    monkeypatch.setitem(PERMISSIONS, "dropped", "A mode that the vendor no longer has.")
    with pytest.raises(NotStarted, match="'dropped' is invalid"):
        bench.start(permission="dropped")


@pytest.fixture
def bare_link(scratch):
    with local_link({"HOME": scratch, "PATH": f"{scratch}/bin:{SYSTEM_PATH}"}) as link:
        yield link


def opener(scratch, body):
    for name in ("open", "xdg-open"):
        script(scratch / "bin" / name, body)


def test_a_missing_program_is_named(bare_link, monkeypatch):
    monkeypatch.setattr(bare_link, "which", lambda program: None)
    with pytest.raises(NotStarted, match="Install Claude Code"):
        VENDOR.prepare(bare_link, replace(IN_APP, in_app=False))
    assert VENDOR.inspect(bare_link).version == ""


def test_the_app_gets_prompt_and_folder_in_its_link(bare_link, scratch):
    opener(scratch, 'printf %s "$1" > "$HOME/opened"')
    assert VENDOR.prepare(bare_link, IN_APP) is None
    VENDOR.launch(bare_link, IN_APP)
    url = (scratch / "opened").read_text()
    assert url.startswith("claude://code/new?q=Run%3A%0A%27a%20b")
    assert parse_qs(urlsplit(url).query) == {"q": [IN_APP.prompt], "folder": [IN_APP.folder]}


@pytest.mark.parametrize("body", ["echo no handler >&2; exit 4", "exec sleep 60"])
def test_an_opener_that_fails_or_hangs_fails_the_launch(bare_link, scratch, monkeypatch, body):
    monkeypatch.setattr(launching, "OPENER_SECONDS", 0.2)
    opener(scratch, body)
    with pytest.raises(NotStarted, match="Open the app on office and try again"):
        VENDOR.launch(bare_link, IN_APP)


@pytest.mark.live
def test_a_chat_in_the_app_is_found_by_its_first_prompt_alone(bench):
    launch = bench.launch_of("Enroll with f00d", in_app=True)
    with open_by_hand(bench.env, bench.folder, "Hello.") as other:
        other.await_words("Done.")
        other.say(launch.prompt)
        bench.reads(bench.hears(launch.prompt)["session_id"], "idle", "Done.")
        assert VENDOR.find(bench.link, launch) is None
        bench.model.requests.clear()
        with open_by_hand(bench.env, bench.folder, launch.prompt):
            found = until("the chat", lambda: VENDOR.find(bench.link, launch))
            assert found == bench.hears(launch.prompt)["session_id"]
