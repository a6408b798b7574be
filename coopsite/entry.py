"""The `coop` command. It imports late, so that a call to the server never waits for Django."""

import sys

# These work on COOP_HOME itself. Every other command is a client of the running server.
HOME_COMMANDS = ("serve", "doctor", "backup", "restore", "service", "move-to-postgres")


def main() -> int:
    argv = sys.argv[1:]
    if argv[:1] == ["help"] and argv[1:] not in ([], ["--json"]):
        argv = [*argv[1:], "--help"]
    if next((word for word in argv if word != "--json"), None) in HOME_COMMANDS:
        from coopsite import commands

        return commands.main(argv)
    import gc

    gc.set_threshold(20_000)  # most commands then end before the first collection
    from control.client import cli

    status = cli.main(argv)
    gc.freeze()  # or Python collects every module on the way out
    return status
