"""Sets out the measured cells beside the papers' figures, in the docs page and its plot."""

import re
from collections import defaultdict

from benchmarks.papers import published

PLOTTED = {
    "MR-ELM": "C0",
    "ELM": "C7",
    "`mr-elm`, no `params`": "C2",
    "`auto`, `image_shape`": "C3",
}


def tables(cells):
    """{table: Markdown}. A paper's figure follows the measured one, in brackets."""
    rows = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        rows[cell["table"]][cell["row"]].append(cell)
    return {table: _markdown(content) for table, content in rows.items()}


def update(page, cells):
    """Replace what stands between each `<!-- table NAME -->` and `<!-- end -->`."""
    text = page.read_text()
    for name, table in tables(cells).items():
        text = re.sub(rf"(?s)(<!-- table {name} -->\n).*?(<!-- end -->)", rf"\1{table}\n\2", text)
    page.write_text(text)


def plot(path, cells):
    from matplotlib.figure import Figure  # only `make bench-setup` installs it

    figure = Figure(figsize=(11, 3.8), layout="constrained")
    for axes, (name, counts) in zip(
        figure.subplots(1, 3), published.LABEL_COUNTS.items(), strict=True
    ):
        places, paper = list(map(str, counts)), published.TABLES[name][1]
        best = [max(column) for column in zip(*paper.values(), strict=True)]
        axes.plot(places, best, ":", color="black", label="Best in the paper")
        axes.plot(places, paper["MR-ELM"], "--", color="C0", label="MR-ELM in the paper")
        for row, colour in PLOTTED.items():
            if values := [c["value"] for c in cells if (c["table"], c["row"]) == (name, row)]:
                axes.plot(
                    places, values, "o-", color=colour, markersize=4, label=row.replace("`", "")
                )
        axes.set(title=name, xlabel="Labels per class", ylim=(50, 100))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Accuracy on unlabeled rows (%)")
    figure.axes[0].legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)


def _markdown(rows):
    columns = [cell["column"] for cell in next(iter(rows.values()))]
    lines = [["", *columns, "Fits per cell"], ["---"] * (len(columns) + 2)]
    for row, cells in rows.items():
        draws = "/".join(dict.fromkeys(str(cell["draws"] or "") for cell in cells))
        lines.append([row, *map(_text, cells), draws])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _text(cell):
    paper = published.figure(cell["table"], cell["row"], cell["column"])
    value = f"{cell['value']:,}" if cell["value"] < 100 else f"{cell['value']:,.0f}"
    return value + ("" if paper is None else f" ({paper})")
