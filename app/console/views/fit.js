// A new fit: choose files, see how they were read, correct that, and start.
import { get, path, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dropzone } from "../parts/dropzone.js";
import { actionButton, failure, latest, spinner } from "../parts/feedback.js";
import { card } from "../parts/layout.js";
import { columnList, question, summary } from "./reading.js";
import { settingsForm } from "./settings.js";

const EXAMPLE = { file: "doodles.csv.gz", options: { image_shape: "20 × 20" } };
const STEPS = [
  ["Fit", "The model learns from the unlabeled rows too. There is nothing to tune."],
  ["Judge", "See its accuracy on new rows, and how much the unlabeled rows helped."],
  ["Label and refit", "It asks for the rows that would teach it most. One key labels each."],
];

export async function fitView(signal) {
  const algorithms = (await get("algorithms", { signal })).items;
  const files = {};
  const [work, report] = [h("div"), h("div")];
  const zones = {
    labeled: dropzone(
      "Labeled rows",
      "Drop a file or browse. Rows with a blank label count as unlabeled.",
      (file) => choose({ labeled: file }),
    ),
    unlabeled: dropzone("Unlabeled rows", "Optional: more rows with the same columns.", (file) =>
      choose({ unlabeled: file }),
    ),
  };
  const example = actionButton("button.button", "Try the example", report, async () => {
    const content = await (await fetch(`console/examples/${EXAMPLE.file}`)).blob();
    choose({ labeled: new File([content], EXAMPLE.file), unlabeled: undefined }, EXAMPLE.options);
  });
  const invitation = h(
    "div.stack",
    h(
      "div.card.example",
      h(
        "div",
        h("h2", "No data at hand?"),
        h("p.muted", "900 doodles, and only 20 have a label. One kind has none: can you find it?"),
      ),
      example,
    ),
    h(
      "ol.thirds.steps",
      STEPS.map(([title, detail]) => h("li", h("h2", title), h("p.muted", detail))),
    ),
  );

  function choose(chosen, options = {}) {
    Object.assign(files, chosen);
    for (const [name, zone] of Object.entries(zones)) zone.show(files[name]);
    invitation.hidden = Boolean(files.labeled);
    if (!files.labeled) fill(work);
    else
      fill(
        work,
        preparation({ ...files }, algorithms, { name: nameOf(files.labeled), ...options }),
      );
  }

  return h(
    "div.stack",
    h(
      "div.intro",
      h("h1", "Fit a model"),
      h(
        "p.muted",
        "Bring many rows and a few labels, as CSV, Excel, Parquet, JSON or NumPy files.",
      ),
    ),
    h("div.pair", zones.labeled.element, zones.unlabeled.element),
    invitation,
    report,
    work,
  );
}

/** The report on the files beside the settings. A change of either reads the files again. */
function preparation(files, algorithms, initial) {
  const [outcome, report] = [h("div.stack", spinner("Reading")), h("div")];
  const inspect = latest(
    outcome,
    async (signal) => {
      const inspection = await post("inspect", fields(), { signal });
      start.disabled = false;
      settings.learn(inspection);
      columns.show(inspection);
      return summary(inspection);
    },
    (error) => {
      start.disabled = true;
      return error.problem?.field ? question(error.problem, settings.answer) : failure(error);
    },
  );
  const settings = settingsForm(algorithms, initial, inspect);
  const columns = columnList(inspect);
  const fields = () => ({ ...files, ...settings.reading(), ...columns.options() });
  const start = actionButton("button.button.primary.wide", "Fit", report, async () => {
    const job = await post("fit", { ...fields(), ...settings.fitting() });
    location.hash = path`/jobs/${job.id}`;
  });

  start.disabled = true;
  inspect();
  return h(
    "div.split",
    card("How the data was read", null, outcome, columns.element),
    card("Settings", null, settings.element, report, start),
  );
}

function nameOf(file) {
  return file.name
    .split(".")[0]
    .replace(/[^\w-]+/g, "-")
    .replace(/^[-_]+|-+$/g, "")
    .slice(0, 60);
}
