// The pieces that pages are laid out with.
import { h } from "../lib/dom.js";

export function card(title, note, ...content) {
  return h("section.card", h("header", h("h2", title), note && h("p.muted", note)), content);
}

/** A table that scrolls sideways on its own. A heading that starts with ">" aligns right. */
export function table(label, headings, rows) {
  const kind = (tag, index) => (headings[index].startsWith(">") ? `${tag}.figure` : tag);
  return h(
    "div.scroll",
    { role: "region", "aria-label": label, tabindex: 0 },
    h(
      "table.list",
      h(
        "thead",
        h(
          "tr",
          headings.map((heading, index) =>
            h(kind("th", index), { scope: "col" }, heading.replace(/^>/, "")),
          ),
        ),
      ),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            row.map((cell, index) => h(kind("td", index), cell)),
          ),
        ),
      ),
    ),
  );
}

/** Pairs of a term and its value. */
export function facts(pairs, selector = "dl.facts") {
  return h(
    selector,
    pairs.map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );
}

export function field(label, control, hint) {
  return h("label.field", label, control, hint && h("small", hint));
}

/** `choices` are pairs of a value and its text. */
export function select(attributes, choices, chosen) {
  return h(
    "select",
    attributes,
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/** The colour of the class at `index`. Hues a golden angle apart stay distinct past the palette. */
export function classColor(index) {
  return `var(--class-${index}, oklch(65% 0.14 ${(index * 137.5) % 360}))`;
}

export function classTag(classes, label) {
  const index = classes.findIndex((known) => String(known) === String(label));
  return h("span.tag", { style: { "--color": classColor(index) } }, h("bdi", String(label)));
}
