// Trying the model on one row, or on a whole file.
import { bars } from "../charts/bars.js";
import { download, get, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, number, outcome, percent } from "../lib/format.js";
import { dropzone } from "../parts/dropzone.js";
import { rowEditor } from "../parts/editors.js";
import { actionButton, empty, latest, warnings } from "../parts/feedback.js";
import { card, classColor, classTag, table } from "../parts/layout.js";

const EXAMPLES = 12;
const MOST_BARS = 8;
const MOST_ROWS = 50;
const UNFAMILIAR = "This row is far from all the rows that the model learned from.";

export async function predictTab(model, signal) {
  const examples = !model.has_data
    ? []
    : (await get(path`models/${model.id}/suggestions?n=${EXAMPLES}`, { signal })).items;
  return [oneRow(model, examples), wholeFile(model)];
}

function oneRow(model, examples) {
  const result = h("div.stack", { role: "status" }, empty("Enter a row to see its prediction."));
  const predict = latest(result, async (signal) =>
    answerFor(model, await post("predict", { model: model.id, rows: [editor.read()] }, { signal })),
  );
  const editor = rowEditor(model, examples.length > 0, predict);
  let shown = 0;

  function nextExample() {
    editor.write(examples[shown++ % examples.length].values);
    predict();
  }

  function onsubmit(event) {
    event.preventDefault();
    predict();
  }

  if (examples.length > 0) nextExample();
  return h(
    "div.pair",
    card(
      "Try a row",
      null,
      h(
        "form.stack",
        { onsubmit },
        editor.element,
        h(
          "div.row",
          h("button.button.primary", "Predict"),
          examples.length > 1 &&
            h("button.button", { type: "button", onclick: nextExample }, "Another example"),
        ),
      ),
    ),
    card("Prediction", null, result),
  );
}

function answerFor(model, answer) {
  const notices = [...(answer.unfamiliar[0] ? [{ message: UNFAMILIAR }] : []), ...answer.warnings];
  const ranked = answer.probabilities?.[0]
    .map((share, index) => ({
      name: String(answer.classes[index]),
      figure: percent(share),
      share,
      color: classColor(index),
    }))
    .sort((a, b) => b.share - a.share);
  return [
    h(
      "p.score",
      h("strong", outcome(model, answer.predictions[0])),
      answer.intervals &&
        h("span.muted", `${percent(answer.interval_level, 0)} interval: ${certainty(answer, 0)}`),
    ),
    ranked && bars(ranked.slice(0, MOST_BARS)),
    warnings(notices),
  ];
}

function wholeFile(model) {
  const result = h("div.stack");
  let file;
  const predict = latest(
    result,
    async (signal) =>
      file &&
      answersFor(model, file, await post("predict", { model: model.id, rows: file }, { signal })),
  );
  const zone = dropzone(
    "Rows to predict",
    "Drop a file with the model's columns, or browse.",
    (chosen) => {
      file = chosen;
      predict();
    },
  );
  return card("Predict a file", null, zone.element, result);
}

function answersFor(model, file, answer) {
  const report = h("div");
  const total = answer.predictions.length;
  const rows = answer.predictions
    .slice(0, MOST_ROWS)
    .map((label, index) => [
      answer.ids?.[index] ?? index,
      model.classes ? classTag(model.classes, label) : number(label),
      certainty(answer, index),
      answer.unfamiliar[index] && h("span.badge", "unfamiliar"),
    ]);
  const save = actionButton("button.button.primary", "Download CSV", report, () =>
    download(`${file.name.split(".")[0]}-predictions.csv`, "predict", {
      method: "POST",
      fields: { model: model.id, rows: file },
      headers: { Accept: "text/csv" },
    }),
  );
  const spread = model.classes ? ">Probability" : `>${percent(answer.interval_level, 0)} interval`;
  return [
    h(
      "div.row.spread",
      h(
        "p",
        counted(total, "row"),
        total > MOST_ROWS && `, of which the first ${MOST_ROWS} are shown`,
      ),
      save,
    ),
    report,
    warnings(answer.warnings),
    table("Predictions", ["Row", "Prediction", spread, "Note"], rows),
  ];
}

/** The probability of a row's prediction, or its interval. */
function certainty({ predictions, classes, probabilities, intervals }, row) {
  if (intervals) return intervals[row].map((end) => number(end)).join(" to ");
  return percent(probabilities[row][classes.indexOf(predictions[row])]);
}
