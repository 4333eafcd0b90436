// A model's page: its heading, downloads and tabs.
import { download, get, path, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { modelName, moment, number } from "../lib/format.js";
import { PendingLabels } from "../lib/pending.js";
import { actionButton, later } from "../parts/feedback.js";
import { refitBar } from "../parts/refit.js";
import { labelTab } from "./label.js";
import { badges } from "./models.js";
import { predictTab } from "./predict.js";
import { reportTab } from "./report.js";
import { suspectsTab } from "./suspects.js";

const TABS = [
  { name: "report", title: "Report", content: reportTab },
  { name: "label", title: "Label", content: labelTab, needsData: true },
  { name: "suspects", title: "Suspects", content: suspectsTab, needsData: true },
  { name: "predict", title: "Predict", content: predictTab },
];

export async function modelView(signal, reference, tabName) {
  const model = await get(path`models/${reference}`, { signal });
  // An imported model has no stored rows.
  const tabs = TABS.filter(({ needsData }) => model.has_data || !needsData);
  const tab = tabs.find(({ name }) => name === tabName) ?? tabs[0];
  const pending = new PendingLabels(model);
  const report = h("div");
  const { labeled, unlabeled } = model.data;
  return h(
    "div.stack",
    h(
      "div.row.spread",
      h(
        "div.intro",
        h("div.row", h("h1", modelName(model)), badges(model)),
        h(
          "p.muted",
          `${number(labeled)} labeled and ${number(unlabeled)} unlabeled rows · `,
          `${model.algorithm} · ${moment(model.created_at)}`,
        ),
      ),
      h("div.row.actions", actions(model, report)),
    ),
    report,
    h(
      "nav.tabs",
      { "aria-label": "Model" },
      tabs.map(({ name, title }) =>
        h(
          "a",
          { href: path`#/models/${model.id}/${name}`, "aria-current": name === tab.name && "page" },
          title,
        ),
      ),
    ),
    later(tab.content(model, signal, pending)),
    refitBar(pending, tab.name, signal),
  );
}

function actions(model, report) {
  const stem = model.name ? `${model.name}-v${model.version}` : model.id;
  const url = path`models/${model.id}`;
  return [
    model.has_data &&
      model.data.unlabeled > 0 &&
      actionButton("button.button", "Download predictions", report, () =>
        download(`${stem}-predictions.csv`, `${url}/unlabeled`, {
          headers: { Accept: "text/csv" },
        }),
      ),
    actionButton("button.button", "Export", report, () => download(`${stem}.zip`, `${url}/export`)),
    actionButton("button.button.danger", "Delete", report, async () => {
      if (!confirm(`Delete ${stem}? This cannot be undone.`)) return;
      await remove(url);
      location.replace("#/models");
    }),
  ];
}
