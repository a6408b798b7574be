"""The commands that work on COOP_HOME itself: their arguments, output and exit status."""

import argparse
import json
import sys

from coopsite.config import BadConfig
from ledger.wire.refusals import Refused


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except (BadConfig, OSError) as error:
        return _refuse(Refused(str(error)), arguments)
    except Refused as refusal:
        return _refuse(refusal, arguments)
    except KeyboardInterrupt:
        return 130


def _refuse(refusal: Refused, arguments: argparse.Namespace) -> int:
    if "json" in arguments:
        print(json.dumps(refusal.as_json()))
    else:
        print(f"coop: {refusal.message}", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    parser = argparse.ArgumentParser(prog="coop", parents=[common])
    commands = parser.add_subparsers(required=True)

    serve = commands.add_parser("serve", parents=[common], description="Run Coop until stopped.")
    serve.add_argument("--port", type=_port, default=8470, help="8470 by default; 0 picks one")
    serve.add_argument("--bind", default="127.0.0.1", help="an address to listen on, too")
    serve.set_defaults(run=_serve)
    return parser


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def _serve(arguments: argparse.Namespace) -> int:
    from coopsite.serve.start import serve

    serve(arguments.bind, arguments.port, as_json="json" in arguments)
    return 0
