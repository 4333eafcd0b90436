// The headline figure over the versions of a name, with its interval and the labels-only figure.
import { get, path } from "../lib/api.js";
import { h, svg } from "../lib/dom.js";
import { counted, headline, number } from "../lib/format.js";
import { empty, later } from "../parts/feedback.js";
import { card } from "../parts/layout.js";
import { plot, ticks } from "./plot.js";

const MOST_VERSIONS = 12;

export function versionsCard(model, signal) {
  const title = `${headline(model.task).title} over versions`;
  if (!model.name) return card(title, null, empty("Only a model with a name has versions."));
  const page = get(path`models?name=${model.name}&limit=${MOST_VERSIONS}`, { signal });
  return card(title, null, later(page.then(({ items }) => versionsChart(model, items))));
}

function versionsChart(model, summaries) {
  const { key, title, show } = headline(model.task);
  const points = summaries
    .filter(({ metrics }) => metrics[key] != null)
    .sort((a, b) => a.version - b.version)
    .map(({ id, version, data, metrics }, index) => ({
      id,
      version,
      index,
      labels: data.labeled,
      value: metrics[key],
      interval: metrics[`${key}_interval`] ?? [],
      labelsOnly: metrics.labels_only?.[key],
    }));
  if (points.length === 0) return empty("No version has enough labels for an estimate yet.");
  const compared = points.filter(({ labelsOnly }) => labelsOnly != null);
  const roomy = points.length <= 5;
  const across = {
    title: roomy ? "Version (labels)" : "Version",
    ticks: points.map(({ index }) => index),
    span: [-0.5, points.length - 0.5],
    show: (at) => `v${points[at].version}${roomy ? ` (${points[at].labels})` : ""}`,
  };
  const values = points.flatMap((at) => [at.value, ...at.interval, at.labelsOnly ?? at.value]);
  const up = {
    // An error has no interval to give it a scale, so it is drawn from zero.
    ticks: ticks(key === "accuracy" ? values : [0, ...values]),
    show: (tick) => (key === "accuracy" ? `${number(100 * tick)}%` : number(tick)),
  };
  const describe = (at) => `v${at.version}: ${show(at.value)} with ${counted(at.labels, "label")}`;
  const chart = plot(`${title}. ${points.map(describe).join("; ")}`, 230, across, up, (x, y) => {
    const line = (some, name) => some.map((at) => `${x(at.index)},${y(at[name])}`).join(" ");
    return [
      points.map(
        ({ index, interval: [low, high] }) =>
          low != null &&
          svg("line.interval", { x1: x(index), x2: x(index), y1: y(low), y2: y(high) }),
      ),
      svg("polyline.baseline", { points: line(compared, "labelsOnly") }),
      compared.map((at) => svg("circle.baseline", { cx: x(at.index), cy: y(at.labelsOnly), r: 3 })),
      svg("polyline.series", { points: line(points, "value") }),
      points.map((at) =>
        svg(
          at.id === model.id ? "circle.series.current" : "circle.series",
          { cx: x(at.index), cy: y(at.value), r: 4.5 },
          svg("title", describe(at)),
        ),
      ),
    ];
  });
  const entry = (color, name) => h("span.tag", { style: { "--color": color } }, name);
  return [
    chart,
    h("div.legend", entry("var(--accent)", "This model"), entry("var(--faint)", "Labels only")),
  ];
}
