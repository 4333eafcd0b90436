// Is the model good enough, and did the unlabeled rows help?
import { bars } from "../charts/bars.js";
import { confusionChart } from "../charts/confusion.js";
import { mapCard } from "../charts/map.js";
import { residualChart } from "../charts/residuals.js";
import { versionsCard } from "../charts/versions.js";
import { get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, headline, moment, number, percent, text } from "../lib/format.js";
import { empty, later, warnings } from "../parts/feedback.js";
import { card, facts, table } from "../parts/layout.js";

const NO_ESTIMATE = "There are too few labels to hold any out.";

export async function reportTab(model, signal) {
  return [
    warnings(model.warnings),
    h(
      "div.pair",
      scoreCard(model),
      model.has_data && mapCard(model, signal),
      model.classes ? confusionCard(model) : model.has_data && residualCard(model, signal),
      versionsCard(model, signal),
    ),
    model.evaluations.length > 0 && evaluationsCard(model),
    model.params.blend && blendCard(model.params.blend),
    details(model),
  ];
}

function scoreCard({ task, metrics }) {
  const { key, title, show } = headline(task);
  if (metrics[key] == null) return card(`${title} on new rows`, null, empty(NO_ESTIMATE));
  const interval = metrics[`${key}_interval`];
  const compared = [
    { name: "This model", value: metrics[key], color: "var(--accent)", interval },
    { name: "Labels only (no unlabeled rows)", value: metrics.labels_only?.[key] },
    { name: "Always the commonest class", value: metrics.commonest_class?.[key] },
  ].filter(({ value }) => value != null);
  const largest = Math.max(...compared.map(({ value }) => value), ...(interval ?? []));
  const full = key === "accuracy" ? 1 : 1.1 * largest || 1;
  const others =
    key === "accuracy"
      ? [
          ["Macro F1", metrics.macro_f1?.toFixed(3)],
          ["Log loss", number(metrics.log_loss, 3)],
        ]
      : [
          ["Mean absolute error", number(metrics.mae)],
          ["R²", number(metrics.r2, 3)],
        ];
  return card(
    `${title} on new rows`,
    key === "rmse" && "The typical error; lower is better.",
    h(
      "p.score",
      h("strong", show(metrics[key])),
      interval &&
        h(
          "span.muted",
          `${percent(metrics.interval_level, 0)} interval: ${show(interval[0])} to ${show(interval[1])}`,
        ),
    ),
    bars(
      compared.map(({ name, value, color = "var(--faint)", interval }) => ({
        name,
        color,
        figure: show(value),
        share: value / full,
        interval: interval?.map((end) => end / full),
      })),
    ),
    facts(others, "dl.figures"),
    h("p.muted.small", metrics.method),
  );
}

function confusionCard({ classes, metrics }) {
  return card(
    "Confusion",
    "True labels down the side, predictions across, on held-out rows.",
    metrics.confusion ? confusionChart(classes, metrics.confusion) : empty(NO_ESTIMATE),
  );
}

function residualCard(model, signal) {
  const pairs = get(path`models/${model.id}/residuals`, { signal });
  return card(
    "Residuals",
    "Errors on held-out rows. An even band around zero is good.",
    later(pairs.then((held) => (held.actual.length ? residualChart(held) : empty(NO_ESTIMATE)))),
  );
}

function evaluationsCard({ task, evaluations }) {
  const { key, title, show } = headline(task);
  return card(
    "Evaluations",
    "On labeled rows that were sent after the fit.",
    table(
      "Evaluations",
      ["When", ">Rows", `>${title}`, "Warnings"],
      evaluations.map((evaluation) => [
        moment(evaluation.created_at),
        number(evaluation.rows),
        show(evaluation.metrics[key]),
        evaluation.warnings.map(({ message }) => message).join(" "),
      ]),
    ),
  );
}

function blendCard(blend) {
  return card(
    "What was chosen",
    "The model is a blend of these candidates.",
    bars(
      blend.map(({ model, weight }) => ({
        name: model,
        figure: percent(weight, 0),
        share: weight,
        color: "var(--accent)",
      })),
    ),
  );
}

function details(model) {
  const { blend, ...params } = model.params;
  const types = Map.groupBy(model.columns, ({ type }) => type);
  const section = (title, pairs) => h("section.stack", h("h3", title), facts(pairs));
  return h(
    "details.card",
    h("summary", "Data, parameters and timings"),
    h(
      "div.thirds",
      section("Data", [
        ["Model id", model.id],
        ["Label column", text(model.target)],
        ["Id column", text(model.id_column)],
        ...[...types].map(([type, columns]) => [`Read as ${type}`, names(columns)]),
        ["Left out", names(model.left_out) || "–"],
      ]),
      section(
        "Parameters",
        Object.entries(params).map(([name, value]) => [
          name,
          typeof value === "number" ? number(value) : text(value),
        ]),
      ),
      section(
        "Seconds",
        Object.entries(model.timings).map(([stage, seconds]) => [stage, seconds.toFixed(2)]),
      ),
    ),
  );
}

function names(columns) {
  return columns.length > 12
    ? counted(columns.length, "column")
    : columns.map(({ name }) => name).join(", ");
}
