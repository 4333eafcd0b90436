"""The `semifit-client` command."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from semifit_client import reports
from semifit_client.client import DEFAULT_URL, Client
from semifit_client.errors import SemifitError
from semifit_client.results import Notice
from semifit_client.terminal import printable

NAMED_OPTIONS = {
    "target": "the label column",
    "task": "classification or regression",
    "name": "each fit under a name is its next version",
    "algorithm": "default: auto",
    "id_column": "the column that identifies rows",
    "base": "fit again on this model's data",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        with Client(arguments.url, retry_for=3) as client:
            arguments.run(client, arguments)
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (SemifitError, OSError, ValueError) as error:
        _tell(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _fit(client: Client, arguments: argparse.Namespace) -> None:
    options = {name: getattr(arguments, name) for name in NAMED_OPTIONS} | dict(arguments.set)
    job = client.submit(arguments.labeled, arguments.unlabeled, **options)
    if arguments.no_wait:
        print(printable(job.id))
    else:
        _wait(client, argparse.Namespace(job=job.id))


def _wait(client: Client, arguments: argparse.Namespace) -> None:
    try:
        model = client.wait(arguments.job)
    except KeyboardInterrupt:
        _tell(f"The fit goes on. To stop it: semifit-client cancel {arguments.job}")
        raise
    print(reports.model_report(model))
    _warn(model.warnings)


def _predict(client: Client, arguments: argparse.Namespace) -> None:
    if arguments.output:
        csv = client.predict_csv(arguments.model, arguments.rows)
        arguments.output.write_text(csv, encoding="utf-8", newline="")
    else:
        answer = client.predict(arguments.model, arguments.rows)
        print(reports.predictions_table(answer))
        _warn(answer.warnings)


def _models(client: Client, arguments: argparse.Namespace) -> None:
    print(reports.models_table(islice(client.models(arguments.name), arguments.limit)))


def _show(client: Client, arguments: argparse.Namespace) -> None:
    model = client.model(arguments.model)
    print(reports.model_report(model))
    _warn(model.warnings)


def _jobs(client: Client, arguments: argparse.Namespace) -> None:
    print(reports.jobs_table(islice(client.jobs(), arguments.limit)))


def _cancel(client: Client, arguments: argparse.Namespace) -> None:
    print(reports.jobs_table([client.cancel(arguments.job)]))


def _warn(warnings: list[Notice]) -> None:
    for warning in warnings:
        _tell(f"warning: {warning.message}")


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _field(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected FIELD=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="semifit-client",
        description="Everyday calls to a semifit service.",
        epilog="An API key is read from SEMIFIT_API_KEY.",
    )
    parser.add_argument("--url", help=f"default: SEMIFIT_URL, or {DEFAULT_URL}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[Client, argparse.Namespace], None], summary: str
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        sub.add_argument("--url", default=argparse.SUPPRESS, help="the service's address")
        return sub

    fit = command("fit", _fit, "fit a model and show its report")
    fit.add_argument("labeled", nargs="?", help="a file in which some or all rows have a label")
    fit.add_argument("unlabeled", nargs="?", help="a file of rows without labels")
    for name, meaning in NAMED_OPTIONS.items():
        fit.add_argument(f"--{name.replace('_', '-')}", help=meaning)
    fit.add_argument(
        "--set",
        type=_field,
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="any other field of POST /fit, such as image_shape=[28,28]; may be repeated",
    )
    fit.add_argument("--no-wait", action="store_true", help="print the job's id and return")

    predict = command("predict", _predict, "predict the rows of a file")
    predict.add_argument("model", help="an id, NAME, NAME@3 or NAME@ALIAS")
    predict.add_argument("rows", help="a file in any format that fit reads")
    predict.add_argument("-o", "--output", type=Path, help="write every probability to a CSV file")

    models = command("models", _models, "list models, newest first")
    models.add_argument("name", nargs="?", help="only this name's versions")
    command("show", _show, "show a model's report").add_argument("model")
    jobs = command("jobs", _jobs, "list jobs, newest first")
    for listing in (models, jobs):
        listing.add_argument("--limit", type=int, default=50, help="default: %(default)s")
    command("wait", _wait, "wait for a job and show its model").add_argument("job")
    command("cancel", _cancel, "stop a job").add_argument("job")
    return parser
