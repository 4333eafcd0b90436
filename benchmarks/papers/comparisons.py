"""The algorithms with no parameters, beside scikit-learn's SVMs on the same draws."""

from collections import defaultdict

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from benchmarks import datasets, peers
from benchmarks.papers.trials import cell, problem_of, stratified, validated
from benchmarks.service import Service

FAMILY = ("mhks", "matmhks", "multiv-mhks", "rmultiv-mhks")


def ho_kashyap(run):
    """The Ho-Kashyap family beside a linear SVM, on half of each class"""
    means = defaultdict(list)
    for name in ("sonar", "pima", "breast_wisconsin", "ionosphere", "wine", "orl"):
        data, scores = run.load(name), defaultdict(list)
        for seed in run.seeds(2 if name == "orl" else 10):
            draw = stratified(data.y, len(data.y), 0.5, seed)
            X, y, _, new = peers.scaled(data, draw)
            svm = GridSearchCV(SVC(kernel="linear"), {"C": [0.01, 0.1, 1, 10]}, cv=5)
            predictions = {"Linear SVM": svm.fit(X, y).predict(new)}
            problem = problem_of(data.X, data.y, draw, seed=seed, image_shape=data.image_shape)
            for algorithm in FAMILY:
                predictions[f"`{algorithm}`"] = validated(problem, algorithm, {})(data.X[draw.new])
            for column, predicted in predictions.items():
                scores[column].append(100 * np.mean(predicted == data.y[draw.new]))
        for column, values in scores.items():
            means[column].append(np.mean(values))
            yield cell("ho-kashyap", name, column, values)
    for column, values in means.items():
        yield cell("ho-kashyap", "Mean", column, values) | {"draws": None}


def service(run):
    """The three main methods through HTTP beside a tuned SVC, at 5 labels per class"""
    with Service() as server:
        for name in ("coil20", "usps_roweis"):
            data, errors = run.load(name), defaultdict(list)
            for seed in run.seeds(20):
                draw = datasets.draw(data.y, 5, seed, equal=True)
                X, y = data.X, data.y
                svc = peers.tuned_svc(*peers.scaled(data, draw))
                errors["Tuned SVC"].append(100 * np.mean(svc != y[draw.new]))
                for algorithm in ("mr-elm", "mclapsvm", "mcucsvm"):
                    rows = X[draw.labeled], y[draw.labeled], X[draw.unlabeled]
                    model = server.fit(*rows, algorithm=algorithm)
                    errors[f"`{algorithm}`"].append(
                        100 * server.error(model, X[draw.new], y[draw.new])
                    )
            for column, values in errors.items():
                yield cell("service", name, column, values)
