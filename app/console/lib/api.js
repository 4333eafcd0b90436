// Calls to the public API. Paths are relative, so the console also works behind a path prefix.
import { h } from "./dom.js";
import { apiKey, askForKey } from "./key.js";

/** A refusal, with the service's problem object. Status 0 means that no answer came. */
export class ApiError extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** A template tag that escapes what is put into a path: path`models/${id}`. */
export function path(strings, ...values) {
  return String.raw(strings, ...values.map(encodeURIComponent));
}

export async function get(url, options) {
  return (await send(url, options)).json();
}

export async function post(url, fields, options) {
  return (await send(url, { method: "POST", fields, ...options })).json();
}

export async function remove(url) {
  await send(url, { method: "DELETE" });
}

/** Saves an answer as a file. A plain link could not carry the API key. */
export async function download(fileName, url, options) {
  const href = URL.createObjectURL(await (await send(url, options)).blob());
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function send(url, options = {}) {
  const { fields, ...request } = options;
  const headers = new Headers(request.headers);
  const key = apiKey();
  if (key) headers.set("Authorization", `Bearer ${key}`);
  let response;
  try {
    response = await fetch(url, { ...request, headers, body: fields && encode(fields) });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    const detail = "Check that it is running, and that no chosen file has changed on disk.";
    throw new ApiError({ status: 0, title: "The service did not answer", detail });
  }
  if (response.ok) return response;
  if (response.status === 401) {
    const hint = key ? "That key was not accepted." : "It is kept until you close this tab.";
    if (key !== apiKey() || (await askForKey(hint))) return send(url, options);
  }
  throw new ApiError(await problemOf(response));
}

function encode(fields) {
  if (!Object.values(fields).some((value) => value instanceof File)) {
    return new Blob([JSON.stringify(fields)], { type: "application/json" });
  }
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    const asItIs = value instanceof File || typeof value === "string";
    form.append(name, asItIs ? value : JSON.stringify(value));
  }
  return form;
}

function problemOf(response) {
  if (response.headers.get("Content-Type")?.includes("problem+json")) return response.json();
  const { status, statusText } = response;
  return { status, title: "The request failed", detail: `The answer was ${status} ${statusText}.` };
}
