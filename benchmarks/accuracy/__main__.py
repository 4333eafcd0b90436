"""python -m benchmarks.accuracy DATA [SECTION ...]"""

import argparse
from pathlib import Path

from benchmarks.accuracy.common import CONFIRMATION, DEVELOPMENT, Run
from benchmarks.accuracy.extremes import all_labels, one_label, rare_class, regression
from benchmarks.accuracy.honesty import honesty
from benchmarks.accuracy.labeling import suggestions, suspects
from benchmarks.accuracy.suite import suite

SECTIONS = {
    section.__name__: section
    for section in (
        suite,
        honesty,
        one_label,
        all_labels,
        rare_class,
        regression,
        suggestions,
        suspects,
    )
}

parser = argparse.ArgumentParser(description="Runs auto beside its peers and prints Markdown.")
parser.add_argument("data", type=Path, help="the folder of data sets")
parser.add_argument("sections", nargs="*", metavar="section", help=", ".join(SECTIONS))
parser.add_argument("--sets", nargs="+", default=DEVELOPMENT + CONFIRMATION)
parser.add_argument("--first-seed", type=int, default=1000, help="develop on seeds below this")
parser.add_argument("--plot", type=Path, help="where to save the suite's plot")
arguments = parser.parse_args()

run = Run(arguments.data, arguments.sets, arguments.first_seed, arguments.plot)
for name in arguments.sections or SECTIONS:
    print(f"## {name}\n")
    SECTIONS[name](run)
