// Asking the server. Every address is relative to the page, and so carries its secret.

const BUSY = 202;
const AGAIN_MS = 500;

export class RequestError extends Error {
  /** `status` is 409 where the library refused, and 0 where the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A path with a query, from which what is null or undefined is left out. */
export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const get = (path, query) => ask(address(`api/${path}`, query));

export const post = (path, body = {}) =>
  ask(`api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** Without a modality it is the scene's first image, and without a limit it has all its pixels. */
export const imageAddress = (scene, modality, longest_px) =>
  address("api/image", { scene, modality, longest_px });

async function ask(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new RequestError("gazelab does not answer. Start it again with: gazelab open STUDY", 0);
  });
  if (response.status === BUSY) {
    await new Promise((resolve) => setTimeout(resolve, AGAIN_MS));
    return ask(url, options);
  }
  const type = response.headers.get("Content-Type") ?? "";
  if (type.startsWith("image/")) return response.blob();
  const content = await (type.startsWith("application/json") ? response.json() : response.text());
  if (!response.ok) throw new RequestError(content.error ?? content, response.status);
  return content;
}
