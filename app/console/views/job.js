// A fit's progress. It gives way to the model's page once the fit has succeeded.
import { ApiError, get, path, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { PendingLabels } from "../lib/pending.js";
import { actionButton, failure } from "../parts/feedback.js";

const POLL_MS = 250;
const RECONNECT_MS = 2000;

export async function jobView(signal, id, tab = "") {
  const url = path`jobs/${id}`;
  let job = await get(url, { signal });
  const [stage, done] = [h("span", { role: "status" }), h("strong")];
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const report = h("div");
  const cancel = actionButton("button.button", "Cancel", report, () => post(`${url}/cancel`));
  const body = h(
    "div.stack",
    h("div.row.spread", stage, done),
    bar,
    h("div.row.spread", h("p.muted", "The fit goes on if you leave this page."), cancel),
    report,
  );

  async function follow() {
    while (job.status === "queued" || job.status === "running") {
      const doing =
        job.status === "queued" ? "Waiting for a worker" : `Stage: ${job.progress.stage}`;
      if (stage.textContent !== doing) fill(stage, doing);
      fill(done, percent(job.progress.fraction, 0));
      bar.value = job.progress.fraction;
      await pause(POLL_MS);
      job = await nextState();
    }
    if (job.status === "failed") throw new ApiError(job.error);
    if (job.status === "cancelled")
      return end(h("p", { role: "status" }, "The fit was cancelled."));
    const model = await get(path`models/${job.model_id}`, { signal });
    PendingLabels.settle(model.base, id);
    location.replace(path`#/models/${model.id}/${tab}`);
  }

  /** A job outlives a restart of the service, so an outage is waited out. */
  async function nextState() {
    for (;;) {
      try {
        return await get(url, { signal });
      } catch (error) {
        if (![0, 502, 503, 504].includes(error.problem?.status)) throw error;
        fill(stage, "Waiting for the service to come back");
        await pause(RECONNECT_MS);
      }
    }
  }

  function end(message) {
    fill(
      body,
      message,
      h(
        "div.row",
        tab && h("button.button", { onclick: () => history.back() }, "Back to your labels"),
        h("a.button", { href: "#/new" }, "New fit"),
        h("a.button", { href: "#/models" }, "All models"),
      ),
    );
  }

  follow().catch((error) => end(failure(error)));
  return h("div.card.narrow.job", h("h1", `Fitting ${job.name ?? "a model"}`), body);
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
