// Scales and axes that the charts share.
import { svg } from "../lib/dom.js";

/** A linear map from the interval `from` onto the interval `to`. */
export function scale([from0, from1], [to0, to1]) {
  return (value) => to0 + ((value - from0) / (from1 - from0)) * (to1 - to0);
}

/** About five round values that span `values`. */
export function ticks(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = (high - low || Math.abs(high) || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
  const last = Math.ceil(high / step - 1e-9);
  const first = Math.min(Math.floor(low / step + 1e-9), last - 1);
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

/** A chart with axes. An axis is { title, ticks, show, span? }; `draw(x, y)` gives the marks. */
export function plot(label, height, across, up, draw) {
  const width = 440;
  const longest = Math.max(...up.ticks.map((tick) => up.show(tick).length));
  const [left, right, top, bottom] = [
    9 * longest + (up.title ? 30 : 14),
    width - 20,
    18,
    height - 42,
  ];
  const spanOf = (axis) => axis.span ?? [axis.ticks[0], axis.ticks.at(-1)];
  const x = scale(spanOf(across), [left, right]);
  const y = scale(spanOf(up), [bottom, top]);
  return svg(
    "svg.plot",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    up.ticks.map((tick) => [
      svg("line.grid", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text.end", { x: left - 8, y: y(tick) + 4 }, up.show(tick)),
    ]),
    across.ticks.map((tick) => svg("text", { x: x(tick), y: bottom + 19 }, across.show(tick))),
    svg("text", { x: (left + right) / 2, y: height - 4 }, across.title),
    up.title &&
      svg("text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }, up.title),
    draw(x, y),
  );
}
