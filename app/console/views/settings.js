// The options of a fit. One left empty is inferred by the service.
import { fill, h } from "../lib/dom.js";
import { text } from "../lib/format.js";
import { field, select } from "../parts/layout.js";

const INFER = ["", "Infer"];

/** `onreading` is called when an option changes that affects how the files are read. */
export function settingsForm(algorithms, initial, onreading) {
  const input = (name, attributes) => h("input", { name, value: initial[name], ...attributes });
  const choice = (name, choices) => select({ name }, choices);
  const columnNames = h("datalist", { id: "column-names" });
  const reading = { onchange: onreading };
  const element = h(
    "form.stack",
    { autocomplete: "off", onsubmit: (event) => event.preventDefault() },
    field("Name", input("name"), "Each fit under a name is its next version."),
    h(
      "div.stack",
      reading,
      field("Label column", input("target", { list: "column-names", placeholder: "Infer" })),
      field(
        "Task",
        choice("task", [INFER, ["classification", "Classification"], ["regression", "Regression"]]),
      ),
    ),
    h(
      "details",
      h("summary", "More options"),
      h(
        "div.stack",
        field(
          "Algorithm",
          choice(
            "algorithm",
            algorithms.map(({ name }) => [name, name]),
          ),
        ),
        field(
          "Class weights",
          choice("class_weight", [
            ["", "As in the data"],
            ["balanced", "Balanced"],
          ]),
        ),
        h(
          "div.stack",
          reading,
          field(
            "Image shape",
            input("image_shape", { placeholder: "28 × 28" }),
            "If each row is a picture.",
          ),
          field(
            "Spellings of “no label”",
            input("missing_labels", { placeholder: "NA, -1" }),
            "Write [] if every spelling is a class.",
          ),
          field(
            "Decimal mark",
            choice("decimal", [INFER, [".", "Point: 1.5"], [",", "Comma: 1,5"]]),
          ),
          field(
            "Dates",
            choice("date_order", [
              INFER,
              ["dmy", "Day first"],
              ["mdy", "Month first"],
              ["ymd", "Year first"],
            ]),
          ),
        ),
      ),
    ),
    columnNames,
  );
  const control = (name) => element.elements.namedItem(name);
  const value = (name) => control(name).value.trim() || undefined;
  control("algorithm").value = "auto";

  return {
    element,
    reading: () => ({
      target: value("target"),
      task: value("task"),
      decimal: value("decimal"),
      date_order: value("date_order"),
      image_shape: value("image_shape")
        ?.split(/[\s,x×*]+/i)
        .map(Number),
      missing_labels: spellings(value("missing_labels")),
    }),
    fitting: () => ({
      name: value("name"),
      algorithm: value("algorithm"),
      class_weight: value("class_weight"),
    }),
    answer(name, answer) {
      control(name).value = text(answer);
      onreading();
    },
    /** Shows what was inferred, and offers the columns as targets. */
    learn({ target, task, columns, left_out }) {
      control("target").placeholder = target ?? "Infer";
      control("task").options[0].text = value("task") ? "Infer" : `Infer (${task})`;
      fill(
        columnNames,
        [...columns, ...left_out].slice(0, 1000).map(({ name }) => h("option", { value: name })),
      );
    },
  };
}

function spellings(typed) {
  return typed?.startsWith("[") ? JSON.parse(typed) : typed?.split(",").map((part) => part.trim());
}
