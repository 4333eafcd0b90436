"""Real tables, sent as they are, against a linear model behind a hand-built pipeline.

python -m benchmarks.tables DATA_FOLDER [--draws 5]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.service import Service

# Each set's number of labels and its task. Only abalone's task is sent: rings are whole numbers.
SETS = {
    "adult": (200, "classification"),
    "california_housing": (500, "regression"),
    "abalone": (200, "regression"),
}


def pipeline(task):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        sparse_threshold=0,
    )
    if task == "regression":
        return make_pipeline(columns, RidgeCV(np.logspace(-3, 3, 13)))
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


def error(task, predictions, truth):
    if task == "regression":
        return np.sqrt(np.mean((predictions - truth) ** 2))
    return 100 * np.mean(predictions != truth)


def paired_errors(service, name, frame, seed):
    """A fifth of the rows are new; all the others are sent, a few with their labels."""
    (n_labels, task), target = SETS[name], frame.columns[-1]
    rows = frame.sample(frac=1, random_state=seed)
    new, labeled = rows[: len(rows) // 5], rows[len(rows) // 5 :][:n_labels]
    unlabeled = rows[len(new) + n_labels :]
    parts = {
        "few": labeled,
        "many": unlabeled.drop(columns=target),
        "new": new.drop(columns=target),
    }
    paths = {part: service.folder / f"{part}.csv.gz" for part in parts}
    for part, path in paths.items():
        parts[part].to_csv(path, index=False)
    fields = {"task": task} if name == "abalone" else {}
    model = service.fit(paths["few"], unlabeled=paths["many"], **fields)
    ours = service.predict(model, paths["new"])["predictions"]
    linear = pipeline(task).fit(labeled.drop(columns=target), labeled[target]).predict(parts["new"])
    return [error(task, predictions, new[target].to_numpy()) for predictions in (ours, linear)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    print("| Data | Labels | Measure | semifit | Linear pipeline | Draws won |")
    print("|---|---|---|---|---|---|")
    with Service() as service:
        for name, (n_labels, task) in SETS.items():
            frame = pd.read_csv(arguments.data / f"{name}.csv.gz")
            seeds = range(arguments.draws)
            ours, linear = np.transpose([paired_errors(service, name, frame, s) for s in seeds])
            measure = "RMSE" if task == "regression" else "Error, %"
            means = [f"{e.mean():,.{0 if e.mean() > 100 else 2}f}" for e in (ours, linear)]
            cells = [name, n_labels, measure, *means, f"{(ours < linear).sum()} of {len(seeds)}"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
