// The 2-D map: rows that the model finds alike lie close together.
import { get, path } from "../lib/api.js";
import { h, svg } from "../lib/dom.js";
import { number, outcome } from "../lib/format.js";
import { empty, later } from "../parts/feedback.js";
import { card, classColor, classTag } from "../parts/layout.js";
import { rangeOf } from "../parts/row.js";
import { scale } from "./plot.js";

const [WIDTH, HEIGHT, MARGIN] = [520, 330, 12];
const MOST_LEGEND_ENTRIES = 20;

export function mapCard(model, signal) {
  const answer = get(path`models/${model.id}/map`, { signal });
  return card(
    "Map of the rows",
    "Similar rows lie close. Large dots are labeled; small ones show the prediction.",
    later(
      answer.then(({ items }) => (items.length ? map(model, items) : empty("No rows are stored."))),
    ),
  );
}

function map(model, points) {
  const place = (name, size) => {
    const [low, high] = rangeOf(points.map((point) => point[name]));
    return low === high ? () => size / 2 : scale([low, high], [MARGIN, size - MARGIN]);
  };
  const [x, y] = [place("x", WIDTH), place("y", HEIGHT)];
  const { colorOf, legend } = model.classes ? byClass(model.classes) : byValue(points);
  const labeled = points.filter((point) => point.labeled).length;
  const labeledRadius = labeled > 300 ? 3.5 : 5.5;
  const dots = points
    .toSorted((a, b) => a.labeled - b.labeled)
    .map((point) =>
      svg(
        point.labeled ? "circle.labeled" : "circle.unlabeled",
        {
          cx: x(point.x),
          cy: y(point.y),
          r: point.labeled ? labeledRadius : 2.6,
          style: { fill: colorOf(point.label) },
        },
        svg(
          "title",
          `Row ${point.id}: ${point.labeled ? "labeled" : "predicted"} ${outcome(model, point.label)}`,
        ),
      ),
    );
  const label = `Map of ${labeled} labeled and ${points.length - labeled} unlabeled rows`;
  return [
    svg("svg.map", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label }, dots),
    legend,
  ];
}

function byClass(classes) {
  const index = new Map(classes.map((label, at) => [String(label), at]));
  const hidden = classes.length - MOST_LEGEND_ENTRIES;
  return {
    colorOf: (label) => classColor(index.get(String(label))),
    legend: h(
      "div.legend",
      classes.slice(0, MOST_LEGEND_ENTRIES).map((label) => classTag(classes, label)),
      hidden > 0 && h("span.muted", `and ${hidden} more`),
    ),
  };
}

function byValue(points) {
  const [low, high] = rangeOf(points.map((point) => point.label));
  const share = (value) => (100 * (value - low)) / (high - low || 1);
  return {
    colorOf: (value) => `color-mix(in oklch, var(--high) ${share(value)}%, var(--low))`,
    legend: h("div.legend", number(low), h("span.ramp"), number(high)),
  };
}
