"""Starting one thread for a marker, and finding it again after any crash."""

import contextlib
import glob
import posixpath
import shlex
from collections.abc import Iterator

from fleet.links.link import Link
from fleet.links.shapes import LinkError
from fleet.vendors.checkout import checkout
from fleet.vendors.codex import scratch
from fleet.vendors.codex.delivery import Delivery, was_read
from fleet.vendors.codex.inspection import efforts, require_hooks, require_setup, require_sign_in
from fleet.vendors.codex.notes import launch_note
from fleet.vendors.codex.permissions import PERMISSIONS, require_permission, thread_settings
from fleet.vendors.codex.rollout import FROM_COOP
from fleet.vendors.codex.server import Refused, Server, started_daemon
from fleet.vendors.interface import ChatGone, Launch, NotStarted, VendorError, launch_effort
from fleet.vendors.values import Record, part, pick, text


def prepare(link: Link, launch: Launch) -> str | None:
    with _starts_nothing(VendorError):
        require_setup(link)
        if launch.permission and launch.permission not in PERMISSIONS:
            choices = " or ".join(PERMISSIONS)
            raise VendorError(f"Codex has no permission {launch.permission!r}. Choose {choices}.")
        with started_daemon(link) as server:
            require_sign_in(link, server)
            config = _config(server, launch)
            _require_folder(link, launch, config)
            require_hooks(link, config)
            require_permission(link, server, launch)
            return _effort(server, launch, launch.options.model or text(config, "model"))


def launch(link: Link, launch: Launch) -> str:
    source = FROM_COOP + launch.marker
    with contextlib.ExitStack() as stack:
        with _starts_nothing(VendorError, LinkError, OSError):
            server = stack.enter_context(started_daemon(link))
            settings = thread_settings(link, launch, _config(server, launch))
            launch_note(link, source).write(settings=settings)
            scratch.make(link, settings)
        try:
            start = _with_options(settings, launch)
            started = server.call("thread/start", cwd=launch.folder, threadSource=source, **start)
        except Refused as refusal:
            scratch.remove(link, settings)
            raise NotStarted(str(refusal)) from refusal
        native_id = text(started, "thread", "id")
        launch_note(link, source).write(settings=settings, thread=native_id)
        Delivery(link, server, native_id, launch.marker).send_first(launch.prompt)
        _name(server, launch, native_id)
    if launch.in_app:
        _show(link, native_id)
    return native_id


def find(link: Link, launch: Launch) -> str | None:
    """It finishes what a launch left undone, so the two must not run at the same time."""
    source = FROM_COOP + launch.marker
    if (note := launch_note(link, source).read()) is None:
        return None
    if was_read(link, text(note, "thread"), launch.marker):
        return text(note, "thread")
    with started_daemon(link) as server:
        if native_id := text(note, "thread") or _loaded_from(server, source):
            launch_note(link, source).write(settings=pick(note, "settings"), thread=native_id)
            _name(server, launch, native_id)
            _begin(link, server, launch, native_id)
    return native_id


def _config(server: Server, launch: Launch) -> object:
    return pick(server.call("config/read", cwd=launch.folder), "config")


def _loaded_from(server: Server, source: str) -> str | None:
    threads = server.loaded_threads()
    return next((key for key in threads if text(threads[key], "threadSource") == source), None)


def _name(server: Server, launch: Launch, native_id: str) -> None:
    """It also writes a thread that has no message to disk, which an unload would else lose."""
    server.attempt("thread/name/set", threadId=native_id, name=launch.name)


def _begin(link: Link, server: Server, launch: Launch, native_id: str) -> None:
    try:
        Delivery(link, server, native_id, launch.marker).send(launch.prompt)
    except ChatGone as error:
        raise NotStarted("Codex lost the thread before it began. Run the todo again.") from error


def _show(link: Link, native_id: str) -> None:
    with contextlib.suppress(OSError, LinkError):
        if opener := link.which("open" if link.facts.platform == "darwin" else "xdg-open"):
            link.start([opener, f"codex://threads/{native_id}"])


def _effort(server: Server, launch: Launch, configured: str) -> str | None:
    """None for a model that Codex does not list, whose efforts are unknown."""
    for model in server.pages("model/list", includeHidden=True):
        if text(model, "model") == configured or (not configured and pick(model, "isDefault")):
            return launch_effort(launch.options.effort, efforts(model))
    return None


def _with_options(settings: Record, launch: Launch) -> Record:
    """Kept out of the saved settings: Codex itself remembers both across a wake."""
    options = {"model": launch.options.model, "model_reasoning_effort": launch.applied_effort}
    asked = {name: value for name, value in options.items() if value}
    return {**settings, "config": part(settings, "config") | asked}


def _require_folder(link: Link, launch: Launch, config: object) -> None:
    """Starting a thread that may write would mark an undecided project as trusted."""
    folder = posixpath.normpath(launch.folder)
    found = [file.path for file in link.glob(*map(glob.escape, (folder, f"{folder}/.codex")))]
    if folder not in found:
        raise VendorError(f"{folder} does not exist on {link.host}. Correct the project's path.")
    names = [folder]
    if repository := checkout(link, folder):
        names += [repository.root, posixpath.dirname(repository.common_folder)]
    decided = any(text(config, "projects", name, "trust_level") for name in names)
    if launch.options.changes and not decided and (repository or f"{folder}/.codex" in found):
        raise VendorError(
            f"Codex has not been told to trust {folder} on {link.host}. Run "
            f"`cd {shlex.quote(folder)} && codex` there once, and answer its question."
        )


@contextlib.contextmanager
def _starts_nothing(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        raise NotStarted(str(error)) from error
