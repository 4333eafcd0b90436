// A place to drop one file on, or to click for the file chooser.
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";

/** `onchange` gets the file, or undefined once it is removed. `show` sets it from outside. */
export function dropzone(title, hint, onchange) {
  const input = h("input.unseen", {
    type: "file",
    "aria-label": title,
    onchange: () => input.files[0] && choose(input.files[0]),
  });
  const caption = h("span.muted", hint);
  const clear = h(
    "button.clear",
    {
      type: "button",
      hidden: true,
      "aria-label": `Remove: ${title}`,
      onclick: () => choose(),
    },
    "×",
  );
  const element = h(
    "div.dropzone",
    {
      ondragover: () => element.classList.add("over"),
      ondragleave: () => element.classList.remove("over"),
      ondrop(event) {
        element.classList.remove("over");
        if (event.dataTransfer.files[0]) choose(event.dataTransfer.files[0]);
      },
    },
    h("label", input, h("strong", title), caption),
    clear,
  );

  function show(file) {
    fill(caption, file ? [h("bdi.file", file.name), ` · ${size(file.size)}`] : hint);
    element.classList.toggle("filled", Boolean(file));
    clear.hidden = !file;
  }

  function choose(file) {
    // So that choosing the same file again, after it was edited, counts as a change.
    input.value = "";
    show(file);
    onchange(file);
  }

  return { element, show };
}

function size(bytes) {
  return bytes < 1e6 ? `${number(bytes / 1e3, 2)} kB` : `${number(bytes / 1e6, 2)} MB`;
}
