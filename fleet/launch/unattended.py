"""Setting an unattended project up: what its workers will need, and what would stop them."""

import contextlib
import glob
import posixpath
from typing import NamedTuple

from fleet.links.link import Link
from fleet.reach import TROUBLE, link_for
from fleet.vendors import vendor_named
from fleet.vendors.interface import Allowed, Launch, NotStarted
from ledger.models import Checkout, Project
from ledger.wire.fields import Json, storable
from ledger.wire.masking import excerpt
from ledger.wire.run_options import RunOptions
from ledger.wire.terms import SANDBOX


class Needs(NamedTuple):
    domains: tuple[str, ...]
    folders: tuple[str, ...]  # CACHES stands for the platform's own folder


CACHES = {"darwin": "~/Library/Caches", "linux": "~/.cache"}
PYPI = ("pypi.org", "files.pythonhosted.org")
NPM = ("registry.npmjs.org",)
LOCK_FILES = {
    "requirements.txt": Needs(PYPI, ("CACHES/pip",)),
    "pylock.toml": Needs(PYPI, ("CACHES/pip",)),
    "uv.lock": Needs(PYPI, ("~/.cache/uv",)),
    "poetry.lock": Needs(PYPI, ("CACHES/pypoetry",)),
    "Pipfile.lock": Needs(PYPI, ("CACHES/pipenv",)),
    "package-lock.json": Needs(NPM, ("~/.npm",)),
    "pnpm-lock.yaml": Needs(NPM, ("CACHES/pnpm",)),
    "yarn.lock": Needs((*NPM, "registry.yarnpkg.com"), ("CACHES/yarn", "~/.yarn/berry")),
    "bun.lock": Needs(NPM, ("~/.bun/install/cache",)),
    "Cargo.lock": Needs(("index.crates.io", "static.crates.io"), ("~/.cargo/registry",)),
    "go.sum": Needs(("proxy.golang.org", "sum.golang.org"), ("~/go/pkg", "CACHES/go-build")),
    "Gemfile.lock": Needs(("rubygems.org", "index.rubygems.org"), ("~/.bundle/cache",)),
    ".pre-commit-config.yaml": Needs((), ("~/.cache/pre-commit",)),
}


def advice(project: Project) -> Json:
    """Its `problems`, and in the fields of `project.allow` what it has not allowed yet."""
    found: list[Needs] = []
    problems: list[str] = []
    for checkout in project.checkouts.filter(host__archived=False).select_related("host"):
        with contextlib.suppress(*TROUBLE):  # its host is away
            found += _needs_in(link_for(checkout.host), checkout.path)
        problems += sandbox_problems(checkout)
    domains = dict.fromkeys(domain for needs in found for domain in needs.domains)
    folders = dict.fromkeys(folder for needs in found for folder in needs.folders)
    return {
        "domain": [domain for domain in domains if domain not in project.allowed_domains],
        "write": [folder for folder in folders if folder not in project.writable_folders],
        "problems": problems,
    }


def sandbox_problems(checkout: Checkout) -> list[str]:
    """Why a sandboxed launch would fail there, while the owner is still at hand to mend it."""
    project, problems = checkout.project, []
    allowed = Allowed(project.allowed_domains, project.writable_folders)
    trial = Launch("", "", "", checkout.path, False, RunOptions(), SANDBOX, allowed=allowed)
    for vendor in (name for name, key in project.permissions.items() if key == SANDBOX):
        try:
            if (link := link_for(checkout.host)).which(vendor):
                vendor_named(vendor).require_sandbox(link, trial)
        except NotStarted as refusal:
            problems.append(excerpt(storable(str(refusal))))
        except TROUBLE:
            continue  # a check of the host tells of that
    return list(dict.fromkeys(problems))


def _needs_in(link: Link, folder: str) -> list[Needs]:
    places = (glob.escape(folder), f"{glob.escape(folder)}/*")
    files = link.glob(*(f"{place}/{name}" for place in places for name in LOCK_FILES))
    caches = CACHES.get(link.facts.platform, CACHES["linux"])
    return [
        Needs(domains, tuple(each.replace("CACHES", caches) for each in folders))
        for domains, folders in (LOCK_FILES[posixpath.basename(file.path)] for file in files)
    ]
