"""The `semifit` command.

Every process that it starts imports this module again, so the heavy imports are in the commands.
"""

import argparse
import sys
from importlib.metadata import version

from pydantic import ValidationError

from app.errors import SemifitError
from app.logs import configure_logs
from app.settings import Settings


def main() -> None:
    arguments = vars(_parser().parse_args())
    command, with_worker = arguments.pop("command"), not arguments.pop("no_worker", False)
    try:
        settings = Settings(
            **{name: given for name, given in arguments.items() if given is not None}
        )
    except ValidationError as error:
        faults = (f"SEMIFIT_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        sys.exit("\n".join(faults))
    configure_logs(settings)

    from app import commands

    try:
        if command == "serve":
            commands.serve(settings, with_worker)
        else:
            commands.work(settings)
    except SemifitError as error:
        sys.exit(f"semifit: {error}")
    except KeyboardInterrupt:
        pass


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="semifit",
        description="Semi-supervised learning as a service.",
        epilog="Settings are SEMIFIT_* environment variables, such as SEMIFIT_DATABASE_URL.",
    )
    parser.add_argument("--version", action="version", version=f"semifit {version('semifit')}")
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="run the API and one worker")
    serve.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", type=int, help="the port to listen on (default: 8000)")
    serve.add_argument("--no-worker", action="store_true", help="run the API alone")
    serve.add_argument(
        "--allow-no-keys",
        action="store_true",
        default=None,
        help="listen beyond loopback without API keys, so that anyone who reaches it may call",
    )
    commands.add_parser("worker", help="run a worker alone")
    return parser
