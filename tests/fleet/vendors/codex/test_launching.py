import contextlib

import pytest

from fleet.links.connection import Connection
from fleet.links.link import Link
from fleet.links.ssh.dial import ssh_pipe
from fleet.vendors.codex import VENDOR, notes, setup
from fleet.vendors.codex.server import Server
from fleet.vendors.interface import NotStarted
from tests.support.codex.home import kill_daemon
from tests.support.codex.host import codex_host
from tests.support.links import local_link, script
from tests.support.processes import until
from tests.support.sshd import FleetHost

pytestmark = pytest.mark.live


class Crash(BaseException):
    pass


@contextlib.contextmanager
def crash_after(step):
    """Coop dies just after one call to the daemon, or after it has written a note."""
    call, write = Server.call, notes.Note.write
    attempt = Server.attempt

    def dying(real):
        def wrapper(server, method, **params):
            result = real(server, method, **params)
            if method == step:
                raise Crash
            return result

        return wrapper

    def dying_write(note, **values):
        write(note, **values)
        if step in values:
            raise Crash

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Server, "call", dying(call))
        patch.setattr(Server, "attempt", dying(attempt))
        patch.setattr(notes.Note, "write", dying_write)
        with pytest.raises(Crash):
            yield


def configure(host, line):
    config = host.home / ".codex/config.toml"
    config.write_text(f"{line}\n{config.read_text()}")


def test_a_launch_carries_marker_effort_name_and_worker_flag(host):
    launch = host.request("run: echo worker=$COOP_WORKER", effort="max")
    assert VENDOR.find(host.link, launch) is None
    assert VENDOR.prepare(host.link, launch) == "max"
    assert VENDOR.chats(host.link) == []

    thread = host.start(launch)

    assert "worker=1" in host.answer(thread)
    assert host.model.requests[-1].effort == "max"
    assert VENDOR.find(host.link, launch) == thread
    assert VENDOR.chats(host.link) == [(thread, str(host.folder), "Coop worker", "idle")]
    identity = (thread, str(host.folder), "Coop worker", launch.prompt, ())
    assert VENDOR.identify(host.link, thread) == identity
    assert VENDOR.inspect(host.link) == (host.sh("codex --version").split()[-1], "")


def test_a_thread_on_a_fleet_host_is_launched_read_and_reached_after_a_cut_link(host):
    def dialled():
        return contextlib.closing(Connection(ssh_pipe("laptop", str(laptop.ssh_config)), None))

    launch = host.request("escalate: git push origin main")
    with FleetHost(host.home, env=host.env) as laptop:
        with dialled() as connection:
            setup.apply(link := Link("laptop", connection), setup.planned_changes(link))
            with crash_after("thread/start"):
                VENDOR.launch(link, launch)
        with dialled() as connection:
            host.link = Link("laptop", connection)
            thread = VENDOR.find(host.link, launch)
            assert "git push origin main" in host.reading(thread, "needs_input").waiting_on
            assert VENDOR.stop(host.link, thread) == ""
            assert host.chat(thread, "carry on") == "Heard: carry on"
            assert [chat.native_id for chat in VENDOR.chats(host.link)] == [thread]


def test_effort_follows_the_configured_model(host):
    configure(host, 'model = "gpt-5.5"')
    assert VENDOR.prepare(host.link, host.request(effort="max")) == "xhigh"
    host.worker(effort="max")
    assert host.model.requests[-1].effort == "xhigh"


def test_a_chosen_model_sets_the_scale_of_effort_and_holds_through_a_wake(host):
    configure(host, 'model = "gpt-6.3-astra"')
    thread = host.worker(model="gpt-5.5", effort="max")
    kill_daemon(host.home)
    host.chat(thread, "carry on")

    assert {(each.model, each.effort) for each in host.model.requests} == {("gpt-5.5", "xhigh")}
    assert [each.model for each in VENDOR.responses(host.link, thread)] == ["gpt-5.5"] * 2
    assert host.snapshot(thread).model == "gpt-5.5"


def test_after_a_crash_at_any_step_the_one_thread_gets_its_prompt_once(host):
    threads = []
    for step in ("thread/start", "thread", "turn", "turn/start", "thread/name/set"):
        launch = host.request(f"prompt after {step}")
        with crash_after(step):
            VENDOR.launch(host.link, launch)
        threads.append(thread := VENDOR.find(host.link, launch))
        assert VENDOR.find(host.link, launch) == thread
        host.answer(thread)
        host.chat(thread, "and now?")
        assert host.heard(thread, launch.prompt) == 1
    assert sorted(chat.native_id for chat in VENDOR.chats(host.link)) == sorted(threads)


def test_when_the_daemon_dies_too_a_named_thread_is_found_and_an_unwritten_one_fails(host):
    named, unwritten = host.request(), host.request()
    for launch in (named, unwritten):
        with crash_after("thread"):
            VENDOR.launch(host.link, launch)
    with crash_after("thread/name/set"):
        VENDOR.find(host.link, named)
    kill_daemon(host.home)

    assert host.answer(VENDOR.find(host.link, named)) == "Heard: hello"
    with pytest.raises(NotStarted, match="Run the todo again"):
        VENDOR.find(host.link, unwritten)


def test_only_the_ledgers_tools_work_before_acceptance(host):
    launch = host.request("run: touch early", accepted=False)
    thread = VENDOR.launch(host.link, launch)
    assert "blocked" in host.answer(thread)
    assert "blocked" in host.chat(thread, "coop: list")
    assert "Office got enroll" in host.chat(thread, 'coop: enroll {"marker": "m"}')
    kill_daemon(host.home)
    assert "blocked" in host.chat(thread, "write: early")
    assert "Office got accept" in host.chat(thread, f'coop: accept {{"token": "{launch.marker}"}}')

    host.chat(thread, "run: touch late")

    assert [path.name for path in host.folder.glob("[el]*")] == ["late"]
    assert {(call["vendor"], call["native_id"]) for call in host.calls} == {("codex", thread)}


def test_in_app_hands_the_thread_to_the_opener_whose_failure_is_none(host):
    for name in ("open", "xdg-open"):
        script(host.home / "bin" / name, 'echo "$1" > ~/opening; mv ~/opening ~/opened; exit 3')
    with local_link({**host.env, "PATH": f"{host.home}/bin:{host.env['PATH']}"}) as link:
        thread = VENDOR.launch(link, host.request(in_app=True))
        until("the opener", (host.home / "opened").exists)
    assert (host.home / "opened").read_text() == f"codex://threads/{thread}\n"


def test_no_folder_is_ever_marked_as_trusted(host):
    host.sh("git init -q ../strange; mkdir ../plain")
    config = (host.home / ".codex/config.toml").read_text()
    with pytest.raises(NotStarted, match=r"cd \S+/strange && codex"):
        host.launch(folder=f"{host.home}/strange", permission="commit")
    with pytest.raises(NotStarted, match="does not exist"):
        host.launch(folder=f"{host.home}/missing")

    host.worker(folder=f"{host.home}/strange", changes=False)
    host.worker(folder=f"{host.home}/plain", permission="commit")

    assert (host.home / ".codex/config.toml").read_text() == config


def test_without_the_set_up_the_step_is_named(scratch):
    with codex_host(scratch, set_up=False) as host:
        with pytest.raises(NotStarted, match="`coop setup codex`"):
            VENDOR.prepare(host.link, host.request())
        host.link.host = "mini"
        assert "`coop setup codex --host mini`" in VENDOR.inspect(host.link).problem


def test_a_missing_program_gives_the_remedy(host, monkeypatch):
    monkeypatch.setattr(host.link, "which", lambda program: None)
    with pytest.raises(NotStarted, match="npm install -g @openai/codex"):
        VENDOR.prepare(host.link, host.request())
    assert VENDOR.inspect(host.link).version == ""


def test_a_signed_out_program_gives_the_remedy(host):
    config = host.home / ".codex/config.toml"
    config.write_text(
        config.read_text().replace("wire_api", "requires_openai_auth = true\nwire_api")
    )
    with pytest.raises(NotStarted, match=r"signed out on office\. Run `codex login`"):
        VENDOR.prepare(host.link, host.request())


def test_a_configuration_that_codex_rejects_is_quoted(host):
    configure(host, "model_reasoning_effort = 42")
    with pytest.raises(NotStarted, match="invalid type"):
        VENDOR.prepare(host.link, host.request())
