// Labeling the suggested rows, one key press each.
import { versionsCard } from "../charts/versions.js";
import { get, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { outcome, percent } from "../lib/format.js";
import { empty } from "../parts/feedback.js";
import { card, classTag, facts } from "../parts/layout.js";
import { picture, rowContent } from "../parts/row.js";

const BATCH = 12;
const MOST_BUTTONS = 36;

export async function labelTab(model, signal, pending) {
  const { items: rows } = await get(path`models/${model.id}/suggestions?n=${BATCH}`, { signal });
  if (rows.length === 0)
    return h("div.card", empty("This model has no unlabeled rows to suggest."));
  const [stage, queue] = [h("div.stage"), h("ol.queue", { "aria-label": "Suggested rows" })];
  const position = h("h2", { "aria-live": "polite", tabindex: -1 });
  const unanswered = (row) => pending.get(row.id) === undefined;
  let current = Math.max(rows.findIndex(unanswered), 0);

  function moveTo(index) {
    current = (index + rows.length) % rows.length;
    draw();
    (model.classes ? position : stage.querySelector("input")).focus({ preventScroll: true });
  }

  function give(label) {
    pending.set(rows[current].id, label);
    const next = rows.findIndex((row, index) => index > current && unanswered(row));
    moveTo(next >= 0 ? next : rows.some(unanswered) ? rows.findIndex(unanswered) : current);
  }

  function undo() {
    const index = unanswered(rows[current]) ? Math.max(current - 1, 0) : current;
    pending.set(rows[index].id, undefined);
    moveTo(index);
  }

  function draw() {
    const row = rows[current];
    const sureness = row.confidence == null ? "" : ` (${percent(row.confidence, 0)})`;
    fill(
      position,
      rows.some(unanswered) ? `Row ${current + 1} of ${rows.length}` : "All labeled: time to refit",
    );
    fill(
      stage,
      rowContent(model, row),
      h(
        "div.stack",
        h(
          "div",
          h("p", "The model's guess: ", h("strong", outcome(model, row.predicted)), sureness),
          h("p.muted.small", `Row id ${row.id} · ${row.reason}`),
        ),
        model.classes && classButtons(pending.classes, pending.get(row.id), give),
        typedLabel(model, pending, pending.get(row.id), give),
      ),
    );
    stage.classList.toggle("pictured", Boolean(model.image_shape));
    fill(queue, rows.map(queueEntry));
  }

  function queueEntry(row, index) {
    const label = pending.get(row.id);
    const caption = () =>
      model.classes ? classTag(pending.classes, label) : outcome(model, label);
    return h(
      "li",
      h(
        "button",
        {
          type: "button",
          "aria-current": index === current && "step",
          onclick: () => moveTo(index),
        },
        model.image_shape ? picture(model, row) : h("strong", index + 1),
        h("span.caption", unanswered(row) ? h("span.muted", "?") : caption()),
      ),
    );
  }

  addEventListener(
    "keydown",
    (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog")) return;
      // A field with text in it, a button and a link each need some keys for themselves.
      const typing = event.target.matches("input") && (model.classes || event.target.value !== "");
      if (typing || (event.key === "Enter" && event.target.matches("a, button, summary"))) return;
      const keys = new Map([
        ["ArrowRight", () => moveTo(current + 1)],
        ["ArrowLeft", () => moveTo(current - 1)],
        ["Backspace", undo],
        ...(model.classes
          ? [
              ["Enter", () => give(String(rows[current].predicted))],
              ["/", () => stage.querySelector("input").focus()],
              ...[...shortcuts(pending.classes)].map(([label, key]) => [key, () => give(label)]),
            ]
          : []),
      ]);
      if (!keys.has(event.key)) return;
      event.preventDefault();
      // A held key would label the whole batch.
      if (!event.repeat) keys.get(event.key)();
    },
    { signal },
  );

  draw();
  requestAnimationFrame(() => moveTo(current));
  return h(
    "div.split",
    h(
      "section.card",
      h(
        "header.row.spread",
        position,
        h(
          "div.row",
          h("button.button", { type: "button", onclick: undo }, "Undo"),
          h("button.button", { type: "button", onclick: () => moveTo(current + 1) }, "Skip"),
        ),
      ),
      stage,
      queue,
    ),
    h("div.stack", versionsCard(model, signal), keyHelp(model)),
  );
}

/** Each class's key: its own name where all names are one character, else a digit by position. */
function shortcuts(classes) {
  const ownNames = classes.every((label) => /^[0-9a-z]$/i.test(label));
  if (ownNames) return new Map(classes.map((label) => [label, label]));
  // Digits as classes keep their keys when a longer name joins them.
  const digits = classes.filter((label) => /^\d$/.test(label));
  const free = [..."1234567890"].filter((key) => !digits.includes(key));
  const keys = classes.map((label) => [label, digits.includes(label) ? label : free.shift()]);
  return new Map(keys.filter(([, key]) => key));
}

function classButtons(classes, given, give) {
  const keys = shortcuts(classes);
  return h(
    "div.choices",
    classes.slice(0, MOST_BUTTONS).map((label) =>
      h(
        "button.button",
        {
          type: "button",
          "aria-pressed": String(label === given),
          "aria-keyshortcuts": keys.get(label),
          onclick: () => give(label),
        },
        classTag(classes, label),
        keys.has(label) && h("kbd", { "aria-hidden": "true" }, keys.get(label)),
      ),
    ),
  );
}

/** A field for a number, or for a class that has no button. */
function typedLabel(model, pending, given, give) {
  const input = model.classes
    ? h("input", {
        required: true,
        pattern: ".*\\S.*",
        list: "classes",
        "aria-label": "Another class",
        placeholder: "Another or a new class",
        onkeydown: (event) => event.key === "Escape" && input.blur(),
      })
    : h("input", {
        required: true,
        type: "number",
        step: "any",
        value: given,
        "aria-label": "Value",
        placeholder: model.target ?? "Value",
      });
  function onsubmit(event) {
    event.preventDefault();
    give(model.classes ? input.value.trim() : input.valueAsNumber);
  }
  return h(
    "form.typed",
    { onsubmit, autocomplete: "off" },
    input,
    h("button.button", "Label"),
    model.classes &&
      h(
        "datalist",
        { id: "classes" },
        pending.classes.map((value) => h("option", { value })),
      ),
  );
}

function keyHelp(model) {
  const keys = (...names) =>
    h(
      "span.keys",
      names.map((name) => h("kbd", name)),
    );
  const choosing = model.classes
    ? [
        ["Choose a class", keys("1", "2", "…")],
        ["Accept the guess", keys("Enter")],
        ["Type a new class", keys("/")],
      ]
    : [["Save the number", keys("Enter")]];
  return h(
    "div.key-help",
    card(
      "Keys",
      null,
      facts([...choosing, ["Skip or go back", keys("→", "←")], ["Undo", keys("Backspace")]]),
    ),
  );
}
