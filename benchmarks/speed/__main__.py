"""Times the service through HTTP, beside its peers, and prints a Markdown table per section."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed import fits, scale, serving, sweep, uploads
from benchmarks.speed.report import Run, print_table

SECTIONS = {
    section.__name__: section
    for section in (
        *(fits.auto, fits.spreading, fits.methods, fits.refit, fits.flops, fits.small),
        *(scale.million, scale.embeddings, scale.shapes, uploads.csv),
        *(serving.throughput, serving.freshness, serving.batch, serving.latency),
        *(sweep.algorithms, sweep.formats, sweep.lists),
    )
}


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        epilog="\n".join(f"{name:11} {section.__doc__}" for name, section in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("sections", nargs="*", help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="shrink the inputs, for a trial")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")
    if arguments.scale != 1:
        print(f"A trial at {arguments.scale:g} of the stated sizes.\n")
    with tempfile.TemporaryDirectory(prefix="semifit-speed-") as folder:
        run = Run(arguments.data, Path(folder), arguments.scale)
        for name in arguments.sections or SECTIONS:
            print(f"### {SECTIONS[name].__doc__}\n")
            print_table(SECTIONS[name](run))


if __name__ == "__main__":
    main()
