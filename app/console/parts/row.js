// One row of the user's data: a picture if the model has an image shape, else its values.
import { h } from "../lib/dom.js";
import { counted, text } from "../lib/format.js";
import { facts } from "./layout.js";

const MOST_VALUES = 40;
const SHORT_VALUE = 40;
const LONGEST_VALUE = 1200;

/** The row's values as one flat list of numbers, in the order of the model's columns. */
export function pixelsOf(model, values) {
  return model.columns.flatMap((column) => values[column.name]).map(Number);
}

export function rangeOf(numbers) {
  const low = numbers.reduce((least, value) => Math.min(least, value));
  return [low, numbers.reduce((most, value) => Math.max(most, value))];
}

/** Draws pixels with `low` black and `high` white. Other than in colour, the first channel. */
export function paint(canvas, [height, width, channels = 1], pixels, [low, high]) {
  Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  for (let at = 0; at < width * height; at++) {
    for (let color = 0; color < 3; color++) {
      const value = pixels[at * channels + (channels >= 3 ? color : 0)];
      image.data[4 * at + color] = (255 * (value - low)) / (high - low || 1);
    }
    image.data[4 * at + 3] = 255;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function picture(model, row) {
  const pixels = pixelsOf(model, row.values);
  const canvas = h("canvas.picture", { role: "img", "aria-label": `Picture of row ${row.id}` });
  return paint(canvas, model.image_shape, pixels, rangeOf(pixels));
}

export function rowContent(model, row) {
  if (model.image_shape) return picture(model, row);
  const cells = model.columns
    .slice(0, MOST_VALUES)
    .map(({ name }) => [name, cell(row.values[name])]);
  const hidden = model.columns.length - MOST_VALUES;
  return h(
    "div.values",
    facts(cells, "dl.cells"),
    hidden > 0 && h("p.muted", `and ${counted(hidden, "more column")}`),
  );
}

function cell(value) {
  if (Array.isArray(value) && value.length > 6) return counted(value.length, "number");
  const whole = text(value);
  if (whole.length <= SHORT_VALUE) return whole;
  return h("span.long", whole.slice(0, LONGEST_VALUE), whole.length > LONGEST_VALUE && "…");
}
