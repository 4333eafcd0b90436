// Labels that were entered for a model but are not yet in a fit. They outlive a reload.
import { post } from "./api.js";

export class PendingLabels extends EventTarget {
  #model;
  #labels;

  constructor(model) {
    super();
    this.#model = model;
    this.#labels = new Map(JSON.parse(sessionStorage.getItem(storageKey(model.id))));
  }

  /** Forgets a model's labels, once a fit has taken them in. */
  static discard(modelId) {
    sessionStorage.removeItem(storageKey(modelId));
  }

  get size() {
    return this.#labels.size;
  }

  /** The model's classes and any that the new labels add, as text. */
  get classes() {
    const added = [...this.#labels.values()].filter((label) => label !== null);
    return [...new Set([...this.#model.classes, ...added].map(String))];
  }

  get(rowId) {
    return this.#labels.get(rowId);
  }

  /** A `label` of null removes the row's stored label; undefined takes the entry back. */
  set(rowId, label) {
    if (label === undefined) this.#labels.delete(rowId);
    else this.#labels.set(rowId, label);
    sessionStorage.setItem(storageKey(this.#model.id), JSON.stringify([...this.#labels]));
    this.dispatchEvent(new Event("change"));
  }

  /** Queues the next version and returns its job. */
  refit() {
    const { id, name } = this.#model;
    const labels = Object.fromEntries(this.#labels);
    return post("fit", { base: id, name: name ?? undefined, new_labels: labels });
  }
}

function storageKey(modelId) {
  return `semifit.labels.${modelId}`;
}
