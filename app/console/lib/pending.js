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

  /** Forgets a model's labels, if they are exactly those that the job took in. */
  static settle(modelId, jobId) {
    const [entered, sent] = [modelId, jobId].map((id) => sessionStorage.getItem(storageKey(id)));
    if (entered === sent) sessionStorage.removeItem(storageKey(modelId));
    sessionStorage.removeItem(storageKey(jobId));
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
  async refit() {
    const { id, name } = this.#model;
    const sent = [...this.#labels];
    const job = await post("fit", { base: id, name, new_labels: Object.fromEntries(sent) });
    sessionStorage.setItem(storageKey(job.id), JSON.stringify(sent));
    return job;
  }
}

function storageKey(id) {
  return `semifit.labels.${id}`;
}
