"""The `coop` command. It imports late, so that a call to the server never waits for Django."""

import gc
import sys

from control.client import cli


def main() -> int:
    status = cli.main(sys.argv[1:], home_verbs="coopsite.commands")
    gc.freeze()  # or Python collects every module on the way out
    return status
