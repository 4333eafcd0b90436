"""The figures printed in the papers, by table and row."""

LABEL_COUNTS = {
    "cbcl": (5, 10, 50, 250, 450, 650),
    "usps_roweis": (5, 10, 40, 100, 160),
    "yaleb": (5, 10, 20, 30, 40, 50),
}
RATIOS = (1, 2, 4, 6, 9, 10, 20, 50, 100)
_SVMS = ("MCSVM", "LapSVM", "MCLapSVM", "MCUCSVM")
# Seconds for MATLAB's quadprog and for the paper's dual solver, in the order of `_SVMS`.
_SOLVER_SECONDS = {
    "isolet": ((5.0, 0.9), (43.7, 0.1), (2.3, 1.3), (2.3, 1.3)),
    "news4": ((52.5, 0.3), (325.3, 78.3), (80.2, 45.4), (75.8, 42.1)),
    "umist": ((20.9, 4.4), (118.8, 1.1), (5.8, 1.4), (5.8, 1.1)),
    "coil20": ((160.1, 22.7), (881.8, 3.8), (43.9, 3.2), (41.8, 4.7)),
}

# table: (columns, {row: figures})
TABLES = {
    "cbcl": (
        LABEL_COUNTS["cbcl"],
        {
            "MR-ELM": (69.65, 73.57, 92.75, 95.14, 96.27, 97.28),
            "S-RLSC": (73.89, 74.75, 94.58, 98.66, 98.21, 98.47),
            "TSVM, switching": (62.62, 58.41, 72.13, 76.72, 77.05, 77.71),
            "TSVM, annealing": (50.81, 59.67, 67.21, 76.39, 77.15, 78.69),
        },
    ),
    "usps_roweis": (
        LABEL_COUNTS["usps_roweis"],
        {
            "MR-ELM": (73.59, 85.74, 88.69, 97.09, 97.95),
            "S-RLSC": (71.63, 85.58, 94.30, 97.16, 97.68),
            "TSVM, switching": (69.23, 77.53, 79.92, 80.45, 81.71),
            "TSVM, annealing": (67.49, 71.36, 78.28, 80.75, 82.54),
        },
    ),
    "yaleb": (
        LABEL_COUNTS["yaleb"],
        {
            "MR-ELM": (52.68, 75.25, 85.61, 92.78, 94.86, 96.55),
            "S-RLSC": (64.41, 83.18, 93.10, 95.24, 97.12, 97.12),
            "TSVM, switching": (55.17, 62.76, 67.72, 71.35, 75.25, 78.87),
            "TSVM, annealing": (38.47, 58.71, 68.49, 73.59, 76.84, 79.39),
        },
    ),
    "fit-times": (  # means over the label counts
        tuple(LABEL_COUNTS),
        {
            "MR-ELM": (0.93, 2.20, 5.62),
            "S-RLSC": (61.2, 127.0, 153.9),
            "TSVM, switching": (1.63, 19.1, 46.0),
            "TSVM, annealing": (9.59, 106.8, 230.3),
        },
    ),
    "node-types": (
        (10, 50, 100, 250),
        {
            "ELM, sigmoid": (69.40, 74.47, 75.36, 76.88),
            "ELM, gaussian": (55.24, 63.37, 69.76, 75.04),
            "MR-ELM, sigmoid": (73.57, 92.75, 93.63, 95.14),
            "MR-ELM, gaussian": (72.64, 91.15, 93.04, 95.26),
        },
    ),
    "graph-weights": (
        RATIOS,
        {
            "sigmoid": (85.47, 87.26, 87.53, 90.83, 92.64, 91.26, 89.04, 84.87, 80.34),
            "gaussian": (83.75, 85.26, 86.98, 89.45, 91.17, 91.76, 88.23, 83.58, 79.67),
        },
    ),
    "node-counts": (
        (500, 1000, 2000),
        {"usps_roweis": (96.49, 97.09, 97.25), "yaleb": (91.32, 92.78, 94.86)},
    ),
    "svm-errors": (
        _SVMS,
        {
            "isolet, unlabeled": (28.4, 25.5, 26.9, 24.3),
            "isolet, test": (36.5, 33.5, 34.4, 32.4),
            "news4, unlabeled": (18.7, 6.2, 6.2, 7.7),
            "news4, test": (20.0, 17.3, 17.4, 20.6),
            "umist, unlabeled": (13.4, 11.5, 10.8),
            "umist, test": (45.2, 42.5, 40.2),
            "coil20, unlabeled": (31.0, 26.7, 26.4),
            "coil20, test": (37.0, 34.5, 35.0),
        },
    ),
    "solver-times": (
        ("Ratio",),
        {
            f"{name}, {method}": (round(general / dual, 1),)
            for name, pairs in _SOLVER_SECONDS.items()
            for method, (general, dual) in zip(_SVMS, pairs, strict=True)
        },
    ),
}


def figure(table, row, column):
    """The paper's figure, or None where it has none or it is lost."""
    columns, rows = TABLES.get(table, ((), {}))
    return dict(zip(map(str, columns), rows.get(row, ()), strict=False)).get(column)
