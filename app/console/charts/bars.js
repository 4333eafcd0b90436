// Horizontal bars, each with its name and figure.
import { h } from "../lib/dom.js";

/** A bar is { name, figure, share, color, interval? }, with `share` and `interval` from 0 to 1. */
export function bars(items) {
  const along = (share) => `${100 * share}%`;
  return h(
    "ul.bars",
    items.map(({ name, figure, share, color, interval }) =>
      h(
        "li",
        h("bdi", name),
        h("strong", figure),
        h(
          "span.track",
          { "aria-hidden": "true" },
          h("span.bar", { style: { width: along(share), background: color } }),
          interval &&
            h("span.whisker", {
              style: { left: along(interval[0]), width: along(interval[1] - interval[0]) },
            }),
        ),
      ),
    ),
  );
}
