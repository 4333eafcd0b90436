"""Reruns the papers' experiments, prints the tables, and updates docs/papers.md and its plot."""

import argparse
import json
from pathlib import Path

from threadpoolctl import threadpool_limits

from app.learn.compiled import load_compiled
from benchmarks.papers import comparisons, mcucsvm, mr_elm, page
from benchmarks.papers.trials import Run

RESULTS = Path(__file__).with_name("results")
DOCS = Path(__file__).parents[2] / "docs"
SECTIONS = {
    section.__name__: section
    for section in (
        *(mr_elm.mr_elm, mr_elm.rivals, mr_elm.defaults, mr_elm.auto, mr_elm.settings),
        *(mcucsvm.svm_errors, mcucsvm.isolet, mcucsvm.solver_times),
        *(comparisons.ho_kashyap, comparisons.service),
    )
}


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.papers",
        description=__doc__,
        epilog="\n".join(f"{name:13} {section.__doc__}" for name, section in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("sections", nargs="*", help="default: all; the others keep their results")
    parser.add_argument("--effort", type=int, default=1, help="multiplies the numbers of draws")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")

    load_compiled()
    threadpool_limits(1)  # so that CPU time is one core's time
    for name in arguments.sections or SECTIONS:
        cells = list(SECTIONS[name](Run(arguments.data, arguments.effort)))
        (RESULTS / f"{name}.jsonl").write_text("".join(json.dumps(cell) + "\n" for cell in cells))
        for title, table in page.tables(cells).items():
            print(f"### {name}: {title}\n\n{table}\n", flush=True)

    files = [path for name in SECTIONS if (path := RESULTS / f"{name}.jsonl").exists()]
    cells = [json.loads(line) for path in files for line in path.read_text().splitlines()]
    page.update(DOCS / "papers.md", cells)
    page.plot(DOCS / "images" / "papers.png", cells)


if __name__ == "__main__":
    main()
