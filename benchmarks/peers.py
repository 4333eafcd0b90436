"""The tools that people use instead, each as a function from rows to predictions on new rows.

Every peer takes (labeled rows, their labels, unlabeled rows, new rows), scaled by `scaled`.
"""

import warnings

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from sklearn.svm import SVC

# Sets whose columns all share one unit. The others are standardised for the peers.
ONE_UNIT = {
    *("usps_roweis", "usps", "cbcl", "yaleb", "coil20", "umist", "orl", "mnist"),
    *("isolet", "optdigits", "pendigits"),
}


def scaled(dataset, draw):
    """(labeled rows, labels, unlabeled rows, new rows), as a careful user would prepare them."""
    training = dataset.X[draw.training].astype(np.float64)
    mean, spread = training.mean(axis=0), training.std(axis=0)
    spread = (
        np.sqrt(np.mean(spread**2)) if dataset.name in ONE_UNIT else np.where(spread, spread, 1)
    )
    labeled, unlabeled, new = (
        (dataset.X[rows] - mean) / spread for rows in (draw.labeled, draw.unlabeled, draw.new)
    )
    return labeled, dataset.y[draw.labeled], unlabeled, new


def tuned_svc(X, y, unlabeled, new, class_weight=None):
    default = 1 / (X.shape[1] * X.var())
    grid = {"C": [1, 10, 100], "gamma": [0.1 * default, default, 4 * default]}
    model = SVC(class_weight=class_weight)
    if np.bincount(y).max() < 3:
        return model.set_params(C=10).fit(X, y).predict(new)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    scoring = "balanced_accuracy" if class_weight else "accuracy"
    with warnings.catch_warnings(action="ignore"):  # classes with fewer labels than folds
        return GridSearchCV(model, grid, cv=folds, scoring=scoring).fit(X, y).predict(new)


def logistic_regression(X, y, unlabeled, new):
    return LogisticRegression(max_iter=300).fit(X, y).predict(new)


def random_forest(X, y, unlabeled, new):
    return RandomForestClassifier(random_state=0).fit(X, y).predict(new)


def self_training(X, y, unlabeled, new):
    model = SelfTrainingClassifier(LogisticRegression(max_iter=300))
    return model.fit(*_partly_labeled(X, y, unlabeled)).predict(new)


def label_spreading(X, y, unlabeled, new):
    model = LabelSpreading(kernel="knn", n_neighbors=10, alpha=0.9, max_iter=100)
    with warnings.catch_warnings(action="ignore"):  # 0/0 where no label reaches
        return model.fit(*_partly_labeled(X, y, unlabeled)).predict(new)


def poisson_learning(X, y, unlabeled, new):
    def poisson(ssl, graph):
        # Its default solver diverges on a graph in several pieces.
        whole = connected_components(graph)[0] == 1
        return ssl.poisson(graph, solver="conjugate_gradient" if whole else "gradient_descent")

    return _graph_learning(X, y, unlabeled, new, poisson)


def laplace_learning(X, y, unlabeled, new):
    return _graph_learning(
        X, y, unlabeled, new, lambda ssl, graph: ssl.laplace(graph, reweighting="poisson")
    )


def tuned_kernel_ridge(X, y, unlabeled, new):
    grid = {"alpha": [1e-3, 1e-2, 0.1, 1], "gamma": np.array([0.03, 0.1, 0.3, 1, 4]) / X.shape[1]}
    folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(
        KernelRidge(kernel="rbf"), grid, cv=folds, scoring="neg_mean_squared_error"
    )
    return search.fit(X, y - y.mean()).predict(new) + y.mean()


def regression_forest(X, y, unlabeled, new):
    return RandomForestRegressor(random_state=0).fit(X, y).predict(new)


def _partly_labeled(X, y, unlabeled):
    return np.vstack([X, unlabeled]), np.concatenate([y, np.full(len(unlabeled), -1)])


def _graph_learning(X, y, unlabeled, new, method):
    """GraphLearning labels only the rows in its graph, so the new rows join it."""
    import graphlearning  # only `make bench-setup` installs it

    rows = np.vstack([X, unlabeled, new])
    rows += np.random.default_rng(0).normal(0, 1e-4, rows.shape)  # it fails on duplicate rows
    with warnings.catch_warnings(action="ignore"):
        model = method(graphlearning.ssl, graphlearning.weightmatrix.knn(rows, 10))
        return model.fit_predict(np.arange(len(y)), y)[len(rows) - len(new) :]


CLASSIFIERS = {
    "SVC": tuned_svc,
    "Logistic": logistic_regression,
    "Forest": random_forest,
    "Self-training": self_training,
    "LabelSpreading": label_spreading,
    "Poisson": poisson_learning,
    "Laplace": laplace_learning,
}
