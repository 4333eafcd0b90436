// Shows the view that the address names. A view is an async function that returns an element;
// its `signal` aborts when the user leaves it.
import { h } from "./lib/dom.js";
import { offerKeyChange } from "./lib/key.js";
import { failure, spinner } from "./parts/feedback.js";
import { fitView } from "./views/fit.js";
import { jobView } from "./views/job.js";
import { modelView } from "./views/model.js";
import { homeView, modelsView } from "./views/models.js";

const VIEWS = new Map([
  ["", homeView],
  ["new", fitView],
  ["jobs", jobView],
  ["models", (signal, id, tab) => (id ? modelView(signal, id, tab) : modelsView(signal))],
]);
const main = document.querySelector("main");
let visit = new AbortController();

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  main.replaceChildren(spinner("Loading"));
  let page;
  try {
    const [section = "", ...rest] = location.hash.split("/").slice(1).map(decodeURIComponent);
    if (!VIEWS.has(section)) throw new Error("The console has no such page.");
    page = await VIEWS.get(section)(signal, ...rest);
  } catch (error) {
    page = h(
      "div.stack.narrow",
      h("h1", "This page cannot be shown"),
      failure(error),
      h(
        "div.row",
        h("button.button", { onclick: show }, "Try again"),
        h("a.button", { href: "#/models" }, "All models"),
      ),
    );
  }
  if (signal.aborted) return;
  main.replaceChildren(page);
  document.title = `${page.querySelector("h1").textContent} · semifit`;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash && location.hash.startsWith(link.hash) ? "page" : null;
  }
  main.focus({ preventScroll: true });
}

// A file dropped beside a drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("hashchange", show);
offerKeyChange(show);
show();
