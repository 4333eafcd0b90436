// The bar that counts the labels entered so far, and fits the next version with them.
import { path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { actionButton } from "./feedback.js";

/** After the fit, the new version opens on `tab`. */
export function refitBar(pending, tab, signal) {
  const report = h("div");
  const count = h("span", { role: "status" });
  const button = actionButton("button.button.primary", "Refit", report, async () => {
    const job = await pending.refit();
    location.hash = path`/jobs/${job.id}/${tab}`;
  });
  const element = h(
    "div.refit",
    report,
    h(
      "div.row.spread",
      count,
      h("div.row", h("span.keys", h("kbd", "Ctrl"), h("kbd", "Enter")), button),
    ),
  );

  function update() {
    element.hidden = pending.size === 0;
    fill(count, h("strong", counted(pending.size, "new label")), " for the next version");
  }

  pending.addEventListener("change", update);
  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || pending.size === 0) return;
      event.preventDefault();
      button.click();
    },
    { signal },
  );
  update();
  return element;
}
