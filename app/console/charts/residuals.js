// Held-out errors of a regression model against its predictions.
import { svg } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { plot, ticks } from "./plot.js";

const MOST_POINTS = 3000;

export function residualChart({ actual, predicted }) {
  const stride = Math.ceil(actual.length / MOST_POINTS);
  const points = predicted
    .map((value, index) => ({ value, error: actual[index] - value }))
    .filter((_, index) => index % stride === 0);
  const axis = (title, values) => ({ title, ticks: ticks(values), show: (tick) => number(tick) });
  const across = axis(
    "Predicted",
    points.map(({ value }) => value),
  );
  const up = axis(
    "Actual − predicted",
    points.flatMap(({ error }) => [error, -error]),
  );
  return plot(`Residuals of ${points.length} held-out rows`, 300, across, up, (x, y) => [
    svg("line.zero", { x1: x(across.ticks[0]), x2: x(across.ticks.at(-1)), y1: y(0), y2: y(0) }),
    points.map(({ value, error }) =>
      svg("circle.residual", { cx: x(value), cy: y(error), r: 3.2 }),
    ),
  ]);
}
