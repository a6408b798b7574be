"""Writes the generated parts of docs/reference.md: `make reference`."""

import contextlib
import dataclasses
import io
import json
import os
import re
from pathlib import Path
from unittest import mock

import django

PAGE = Path(__file__).resolve().parents[1] / "docs/reference.md"


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(c.replace("|", "\\|") for c in line) + " |" for line in lines
    )


def help_of(*words):
    from coopsite.entry import main

    printed = io.StringIO()
    with (
        mock.patch("sys.argv", ["coop", *words, "--help"]),
        mock.patch.dict(os.environ, COLUMNS="1000", NO_COLOR="1"),
        contextlib.redirect_stdout(printed),
        contextlib.suppress(SystemExit),
    ):
        main()
    return printed.getvalue()


def usage_row(words, about):
    usage = " ".join(help_of(*words).split("\n\n")[0].split()).removeprefix("usage: ")
    return f"`{usage.replace(' [-h]', '').replace(' [--json]', '')}`", about


def coop_commands():
    from control.client.cli import VERBS

    sections = []
    for group, verbs in VERBS.items():
        rows = []
        for verb, (_, about) in verbs.items():
            actions = re.findall(r"^  (\S+) +(.+)$", help_of(verb).partition("actions:")[2], re.M)
            rows += [usage_row([verb, action], words) for action, words in actions]
            rows += [] if actions else [usage_row([verb], about)]
        sections.append(f"### {group}\n\n{table(['Command', 'Does'], rows)}")
    return "\n\n".join(sections)


def todo_commands():
    from ledger.wire.worker_verbs import VERBS

    return table(["Command", "Does"], [(f"`{v.usage}`", v.help) for v in VERBS.values()])


def settings():
    from coopsite.config import Config

    def default(setting):
        return f"`{json.dumps(setting.default)}`" if setting.default else "none"

    rows = [(f"`{s.name}`", default(s), s.metadata["about"]) for s in dataclasses.fields(Config)]
    return table(["Key", "Default", "Meaning"], rows)


def fields(shape):
    def describe(name, field):
        choices = [f"*{c}*" if c == field.default else c for c in field.schema.get("enum", ())]
        default = (
            [] if choices or field.default in (None, "") else [f"*{json.dumps(field.default)}*"]
        )
        values = ", ".join(choices + default)
        return (f"**{name}**" if field.required else name) + (f" ({values})" if values else "")

    return ", ".join(describe(name, field) for name, field in shape.items())


def actions():
    from ledger.wire.facade import ACTIONS

    rows = [(f"`{name}`", fields(action.fields), action.help) for name, action in ACTIONS.items()]
    return table(["Action", "Fields", "Does"], rows)


def operations(heading, listed):
    offered = [each for each in listed.values() if "api" in each.doors]
    rows = [(f"`{o.name}`", fields(o.fields), ", ".join(o.roles), o.help) for o in offered]
    return table([heading, "Fields", "Roles", "Does"], rows)


def generated():
    from ledger.wire.operations import COMMANDS, READS

    parts = {
        "coop": coop_commands(),
        "todo": todo_commands(),
        "settings": settings(),
        "actions": actions(),
        "commands": operations("Command", COMMANDS),
        "reads": operations("Read", READS),
    }
    return re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{parts[found[2]]}\n{found[3]}",
        PAGE.read_text(),
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.support.settings"
    django.setup()
    PAGE.write_text(generated())
