// Labels that are probably wrong, each with a way to correct or remove it.
import { get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outcome } from "../lib/format.js";
import { empty } from "../parts/feedback.js";
import { classTag, facts } from "../parts/layout.js";
import { rowContent } from "../parts/row.js";

const BATCH = 20;

export async function suspectsTab(model, signal, pending) {
  const { items } = await get(path`models/${model.id}/suspects?n=${BATCH}`, { signal });
  if (items.length === 0) return h("div.card", empty("No label looks wrong."));
  return [
    h(
      "p.muted",
      "The model disagrees with these labels, most of all with the first. Check each: the model errs too.",
    ),
    h(
      model.image_shape ? "ol.suspects.pictured" : "ol.suspects",
      items.map((row) => suspect(model, row, pending)),
    ),
  ];
}

function suspect(model, row, pending) {
  const shown = (label) => (model.classes ? classTag(model.classes, label) : outcome(model, label));
  const others = model.classes?.map(String).filter((label) => label !== String(row.label));
  const decide = (label) => pending.set(row.id, label);
  const decided = pending.get(row.id);
  const control = others
    ? h(
        "select",
        {
          "aria-label": `Label of row ${row.id}`,
          onchange: () => decide([undefined, null, ...others][control.selectedIndex]),
        },
        h("option", "Keep the label"),
        h("option", { selected: decided === null }, "Remove the label"),
        others.map((label) => h("option", { selected: decided === label }, `Change to ${label}`)),
      )
    : h("input", {
        type: "number",
        step: "any",
        value: decided,
        placeholder: "Correct value",
        "aria-label": `Label of row ${row.id}`,
        oninput: () => decide(control.value === "" ? undefined : control.valueAsNumber),
      });
  return h(
    "li.card",
    rowContent(model, row),
    h(
      "div.stack",
      facts([
        ["Row id", row.id],
        ["Labeled", shown(row.label)],
        ["Predicted", shown(row.predicted)],
      ]),
      control,
    ),
  );
}
