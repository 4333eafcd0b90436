// Ways to enter one row. Each editor is { element, read(), write(values) }, and calls `onedit`.
import { h } from "../lib/dom.js";
import { text } from "../lib/format.js";
import { field } from "./layout.js";
import { paint, pixelsOf, rangeOf } from "./row.js";

const MOST_FIELDS = 60;

export function rowEditor(model, hasExample, onedit) {
  // The pad takes its black and white from an example.
  if (model.image_shape && hasExample) return drawingPad(model, onedit);
  return model.columns.length <= MOST_FIELDS ? fields(model, onedit) : jsonText(model, onedit);
}

function fields(model, onedit) {
  const inputs = model.columns.map(({ type }) => {
    if (type === "number") return h("input", { type: "number", step: "any" });
    return type === "text" || type === "vector" ? h("textarea", { rows: 3 }) : h("input");
  });
  const valueOf = (input, type) => {
    if (input.value.trim() === "") return null;
    if (type === "number") return input.valueAsNumber;
    return type === "vector" ? JSON.parse(input.value) : input.value;
  };
  return {
    element: h(
      "div.fields",
      { onchange: onedit },
      model.columns.map(({ name }, index) => field(name, inputs[index])),
    ),
    read: () =>
      Object.fromEntries(
        model.columns.map(({ name, type }, index) => [name, valueOf(inputs[index], type)]),
      ),
    write(values) {
      model.columns.forEach(({ name }, index) => {
        inputs[index].value = text(values[name] ?? "");
      });
    },
  };
}

function jsonText(model, onedit) {
  const input = h("textarea.code", { rows: 10, spellcheck: "false", onchange: onedit });
  return {
    element: field(
      "One row as JSON",
      input,
      `An object, or a list of values in the order of the model's ${model.columns.length} columns.`,
    ),
    read: () => JSON.parse(input.value),
    write: (values) => (input.value = JSON.stringify(values)),
  };
}

function drawingPad(model, onedit) {
  const [height, width, channels = 1] = model.image_shape;
  const brush = Math.max(width / 22, 0.8);
  let pixels, range, example, pen;
  const canvas = h("canvas.picture.pad", {
    role: "img",
    "aria-label": "The picture to predict. Draw on it with a pointer.",
    onpointerdown(event) {
      canvas.setPointerCapture(event.pointerId);
      pen = position(event);
      drawTo(pen);
    },
    onpointermove: (event) => pen && drawTo(position(event)),
    onlostpointercapture() {
      pen = null;
      onedit();
    },
  });
  const repaint = () => paint(canvas, model.image_shape, pixels, range);
  const position = (event) => [
    (event.offsetX / canvas.clientWidth) * width,
    (event.offsetY / canvas.clientHeight) * height,
  ];

  /** Inks each pixel by its distance from the stroke between the pen and the new position. */
  function drawTo([toX, toY]) {
    const [dx, dy] = [toX - pen[0], toY - pen[1]];
    for (let at = 0; at < pixels.length; at++) {
      const cell = Math.floor(at / channels);
      const [x, y] = [(cell % width) + 0.5 - pen[0], Math.floor(cell / width) + 0.5 - pen[1]];
      const along = Math.min(Math.max((x * dx + y * dy) / (dx * dx + dy * dy || 1), 0), 1);
      const ink = Math.min(1.3 - Math.hypot(x - along * dx, y - along * dy) / brush, 1);
      pixels[at] = Math.max(pixels[at], range[0] + ink * (range[1] - range[0]));
    }
    pen = [toX, toY];
    repaint();
  }

  function wipe() {
    pixels.fill(range[0]);
    repaint();
  }

  return {
    element: h(
      "div.drawing",
      canvas,
      h("button.button", { type: "button", onclick: wipe }, "Clear and draw your own"),
    ),
    read() {
      const rest = [...pixels];
      const take = (value) => (Array.isArray(value) ? rest.splice(0, value.length) : rest.shift());
      return Object.fromEntries(model.columns.map(({ name }) => [name, take(example[name])]));
    },
    write(values) {
      example = values;
      pixels = pixelsOf(model, values);
      range = rangeOf(pixels);
      repaint();
    },
  };
}
