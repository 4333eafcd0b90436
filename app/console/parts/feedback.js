// Waiting, warnings and errors.
import { fill, h } from "../lib/dom.js";

export function spinner(message) {
  return h("p.spinner", { role: "status" }, `${message}…`);
}

export function failure(error) {
  return h(
    "div.notice.error",
    { role: "alert" },
    h("strong", error.problem?.title ?? "Something went wrong"),
    h("p", error.message),
  );
}

export function warnings(notices) {
  return (
    notices.length > 0 &&
    h(
      "ul.notice.warning",
      { "aria-label": "Warnings" },
      notices.map((notice) => h("li", notice.message)),
    )
  );
}

export function empty(message) {
  return h("p.empty", message);
}

/** A place that shows a spinner, and then what `promise` gives or why it failed. */
export function later(promise) {
  const place = h("div.stack", spinner("Loading"));
  promise.then(
    (content) => fill(place, content),
    (error) => fill(place, failure(error)),
  );
  return place;
}

/** A button that is busy while `action` runs, and puts an error into the element `report`. */
export function actionButton(selector, label, report, action) {
  const button = h(selector, { type: "button", onclick: run }, label);
  async function run() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      fill(report);
      await action();
    } catch (error) {
      fill(report, failure(error));
    } finally {
      button.ariaBusy = null;
    }
  }
  return button;
}

/** Shows in `place` what the latest `load(signal)` gives, and aborts the one before it. */
export function latest(place, load, onerror = failure) {
  let request = new AbortController();
  return async () => {
    request.abort();
    const { signal } = (request = new AbortController());
    place.ariaBusy = "true";
    const content = await load(signal).catch((error) => !signal.aborted && onerror(error));
    if (signal.aborted) return;
    place.ariaBusy = null;
    fill(place, content);
  };
}
