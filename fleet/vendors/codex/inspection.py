"""Whether Codex on a host can take a todo, and whether Coop still understands it."""

from fleet.links.link import Link
from fleet.vendors.codex import files
from fleet.vendors.codex.permissions import thread_settings
from fleet.vendors.codex.rollout import newest_turn
from fleet.vendors.codex.server import Server, any_server, program, status
from fleet.vendors.codex.setup import planned_changes, setup_command
from fleet.vendors.interface import Launch, Program, VendorError
from fleet.vendors.values import listed, pick, text
from ledger.wire.run_options import RunOptions

STATUSES = ("notLoaded", "idle", "active", "systemError")


def inspect(link: Link) -> Program:
    version = ""
    try:
        version = _version(link)
        require_setup(link)
        with any_server(link) as server:
            require_sign_in(link, server)
            require_hooks(link, pick(server.call("config/read"), "config"))
            moved = _moved_formats(link, server)
    except VendorError as error:
        return Program(version, str(error))
    problem = f"Coop does not understand {' or '.join(moved)} in Codex {version}. Update Coop."
    return Program(version, problem if moved else "")


def _version(link: Link) -> str:
    ran = link.run([program(link), "--version"])  # npm's `codex` needs a `node` on the PATH
    if ran.code:
        raise VendorError(f"`codex` does not run on {link.host}: {ran.err.strip()} Reinstall it.")
    return ran.out.strip().rpartition(" ")[2]


def require_setup(link: Link) -> None:
    program(link)
    if planned_changes(link):
        raise VendorError(f"Codex on {link.host} lacks Coop's tools. Run `{setup_command(link)}`.")


def require_sign_in(link: Link, server: Server) -> None:
    server.call("config/read")  # with a bad configuration the daemon runs on, on its defaults
    account = server.call("account/read")
    if pick(account, "requiresOpenaiAuth") and not pick(account, "account"):
        raise VendorError(f"Codex is signed out on {link.host}. Run `codex login` there.")


def require_hooks(link: Link, config: object) -> None:
    """Coop does not turn them on, since that would also run the hooks that the owner turned off."""
    for name in ("hooks", "codex_hooks"):
        if pick(config, "features", name) is False:
            raise VendorError(
                f"`features.{name} = false` in Codex's config.toml on {link.host} turns off the "
                "hook that keeps a chat from working before it accepts its todo. Remove that line."
            )


def efforts(model: object) -> list[str]:
    return [text(each, "reasoningEffort") for each in listed(model, "supportedReasoningEfforts")]


def _moved_formats(link: Link, server: Server) -> list[str]:
    models = server.pages("model/list")
    newest = listed(server.call("thread/list", limit=1, modelProviders=[]), "data")
    understood = {
        "the list of models": not models or any(any(efforts(model)) for model in models),
        "the trust in hooks": _runs_hooks(link, server),
        "a thread's status": all(status(thread) in STATUSES for thread in newest),
        "the rollout": all(_rollout_agrees(link, server, text(each, "id")) for each in newest),
    }
    return [name for name, is_understood in understood.items() if not is_understood]


def _runs_hooks(link: Link, server: Server) -> bool:
    """Start a thread as a launch would, but one that gets no message and is never saved."""
    trial = Launch("trial", "", "", link.facts.coop_home, False, RunOptions(changes=False), "")
    settings = thread_settings(link, trial)
    started = server.call("thread/start", cwd=trial.folder, ephemeral=True, **settings)
    found = listed(server.call("hooks/list", threadId=text(started, "thread", "id")), "data")
    hooks = [hook for folder in found for hook in listed(folder, "hooks")]
    ours = [hook for hook in hooks if text(hook, "source") == "sessionFlags"]
    return {text(hook, "trustStatus") for hook in ours} == {"trusted"}


def _rollout_agrees(link: Link, server: Server, native_id: str) -> bool:
    """Whether Coop sees the end of a turn that Codex calls completed."""

    def turns() -> list[object]:
        return listed(server.call("thread/turns/list", threadId=native_id, limit=1), "data")

    before = turns()
    if [text(turn, "status") for turn in before] != ["completed"]:
        return True
    found = files.rollouts(link, [native_id])[native_id]
    turn = newest_turn(files.recent_rows(link, found[-1], whole_turn=True) if found else [])
    return turn.outcome == "completed" or turns() != before
