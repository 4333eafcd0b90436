// The list of models, under the fits that are still going.
import { get, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { headline, modelName, moment, number, percent } from "../lib/format.js";
import { actionButton, empty } from "../parts/feedback.js";
import { card, table } from "../parts/layout.js";
import { fitView } from "./fit.js";

/** A newcomer has nothing to list, and starts with a fit. */
export async function homeView(signal) {
  const { items } = await get("models?limit=1", { signal });
  return items.length ? modelsView(signal) : fitView(signal);
}

export async function modelsView(signal) {
  const [page, running, queued] = await Promise.all(
    ["models?limit=50", "jobs?status=running", "jobs?status=queued"].map((url) =>
      get(url, { signal }),
    ),
  );
  const jobs = [...running.items, ...queued.items];
  return h(
    "div.stack",
    h("div.row.spread", h("h1", "Models"), h("a.button.primary", { href: "#/new" }, "New fit")),
    jobs.length > 0 &&
      card(
        "In progress",
        null,
        table("Fits in progress", ["Fit", "Status", ">Done", "Sent"], jobs.map(jobRow)),
      ),
    page.items.length ? modelList(page, signal) : h("div.card", empty("There are no models yet.")),
  );
}

function modelList(firstPage, signal) {
  const models = [];
  const [list, report] = [h("div"), h("div")];
  let cursor;
  const more = actionButton("button.button", "Show more", report, async () =>
    add(await get(path`models?limit=50&cursor=${cursor}`, { signal })),
  );

  function add(page) {
    models.push(...page.items);
    cursor = page.next_cursor;
    more.hidden = !cursor;
    const headings = [
      "Model",
      ">On new rows",
      ">Labels only",
      ">Labeled",
      ">Unlabeled",
      "Algorithm",
      "Fitted",
    ];
    fill(list, table("Models", headings, models.map(modelRow)));
  }

  add(firstPage);
  return h("div.card.models", list, report, more);
}

function modelRow(model) {
  const { key, title, show } = headline(model.task);
  return [
    h("span.row", h("a", { href: path`#/models/${model.id}` }, modelName(model)), badges(model)),
    [h("span.muted", `${title} `), h("strong", show(model.metrics[key]))],
    show(model.metrics.labels_only?.[key]),
    number(model.data.labeled),
    number(model.data.unlabeled),
    model.algorithm,
    h("span.muted", moment(model.created_at)),
  ];
}

function jobRow(job) {
  const link = h("a", { href: path`#/jobs/${job.id}` }, job.name ?? job.id);
  return [link, job.status, percent(job.progress.fraction, 0), moment(job.created_at)];
}

/** A model's version and aliases. */
export function badges({ version, aliases }) {
  return [
    version && h("span.badge", `v${version}`),
    aliases.map((alias) => h("span.badge.alias", alias)),
  ];
}
