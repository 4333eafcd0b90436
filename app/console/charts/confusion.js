// The confusion matrix, or its commonest mistakes when there are too many classes to draw.
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { empty } from "../parts/feedback.js";
import { classTag, table } from "../parts/layout.js";

const MOST_CLASSES = 16;
const MOST_MISTAKES = 10;

export function confusionChart(classes, confusion) {
  return (classes.length <= MOST_CLASSES ? matrix : mistakes)(classes, confusion);
}

function matrix(classes, confusion) {
  const heading = (scope, label) =>
    h("th", { scope, title: String(label) }, h("bdi", String(label)));
  const rows = confusion.map((counts, actual) => {
    const total = counts.reduce((sum, count) => sum + count) || 1;
    return h(
      "tr",
      heading("row", classes[actual]),
      counts.map((count, predicted) =>
        h(
          count === 0 ? "td.none" : actual === predicted ? "td.right" : "td.wrong",
          { style: { "--share": count / total } },
          number(count, 2),
        ),
      ),
    );
  });
  return h(
    "div.scroll",
    { role: "region", "aria-label": "Confusion matrix", tabindex: 0 },
    h(
      "table.confusion",
      { style: { "--classes": classes.length } },
      h(
        "thead",
        h(
          "tr",
          h("td"),
          classes.map((label) => heading("col", label)),
        ),
      ),
      h("tbody", rows),
    ),
  );
}

function mistakes(classes, confusion) {
  const rows = confusion
    .flatMap((counts, actual) => counts.map((count, predicted) => ({ count, actual, predicted })))
    .filter(({ count, actual, predicted }) => count > 0 && actual !== predicted)
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_MISTAKES)
    .map(({ count, actual, predicted }) => [
      classTag(classes, classes[actual]),
      classTag(classes, classes[predicted]),
      number(count, 2),
    ]);
  if (rows.length === 0) return empty("No held-out row was mistaken for another class.");
  return table("Commonest mistakes", ["Label", "Mistaken for", ">Rows"], rows);
}
