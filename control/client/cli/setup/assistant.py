"""Registering `coop mcp` with the vendors' programs that the owner has here."""

import os
import shutil
import sys
from argparse import Namespace

from control.client.changes import differences
from control.client.cli.frame import Cli, Failed
from control.client.cli.setup.asking import agree, parsed
from control.client.home import coop_home
from fleet.vendors import vendor_named
from fleet.vendors.interface import SettingsChange, ToolServer, VendorError
from ledger.wire.vendors import REGISTRY

SERVER = "coop_assistant"  # `coop` is the workers' server
DONE = 'Open a new chat and try "Add a todo to Coop: fix the tab strip."'


def set_up(cli: Cli, arguments: Namespace) -> None:
    if not (vendors := list(filter(shutil.which, REGISTRY))):
        programs = " nor ".join(f"`{name}`" for name in REGISTRY)
        raise Failed(f"Neither {programs} is on your PATH. Install one first.")
    changes = {
        name: {"path": change.path, "lines": lines}
        for name, change in zip(vendors, map(_change, vendors), strict=True)
        if (lines := differences(change.before, change.after))
    }
    agree(cli, shown := list(changes.values()), arguments.yes)
    try:
        for name in changes:
            _change(name).apply()  # read again, since the file may have changed meanwhile
    except VendorError as error:
        raise Failed(str(error)) from None
    has = f"The coop tool is {'now' if changes else 'already'} in {' and '.join(vendors)}."
    cli.finish({"vendors": vendors, "changes": shown}, lambda: f"{has} {DONE}")


def _change(name: str) -> SettingsChange:
    script = os.path.abspath(sys.argv[0])
    is_script = os.path.isfile(script) and os.access(script, os.X_OK)
    # Without -P, a module in the chat's own folder could stand in for one of Coop's.
    coop = [script] if is_script else [sys.executable, "-P", "-m", "coopsite"]
    server = ToolServer(SERVER, [*coop, "mcp"], {"COOP_HOME": coop_home()})
    vendor = vendor_named(name)
    return parsed(vendor.servers_file(), lambda settings: vendor.registration(settings, server))
