// Numbers, dates and names as people read them. A missing figure is a dash.
const DASH = "–";

export function percent(share, digits = 1) {
  return share == null ? DASH : `${(100 * share).toFixed(digits)}%`;
}

export function number(value, digits = 4) {
  if (value == null) return DASH;
  const whole = Math.abs(value) >= 10 ** digits;
  const precision = whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return value.toLocaleString("en", precision);
}

export function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

export function moment(iso) {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** Any JSON value as text. */
export function text(value) {
  if (value == null) return DASH;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function modelName(model) {
  return model.name ?? `${model.id.slice(0, 14)}…`;
}

/** A class, or a regression model's value. */
export function outcome(model, label) {
  return model.task === "regression" ? number(label) : text(label);
}

/** The one figure by which a model of this task is judged. */
export function headline(task) {
  return task === "regression"
    ? { key: "rmse", title: "RMSE", show: number }
    : { key: "accuracy", title: "Accuracy", show: percent };
}
