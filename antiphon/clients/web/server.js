// HTTP requests. Every URL is relative, because the server may be mounted under a path.

import { key } from "./key.js";
import { Problem } from "./problems.js";

/** A POST if there is a body. Throws a `Problem` for anything but success. */
export async function request(url, body, options = {}) {
  const headers = key() ? { Authorization: `Bearer ${key()}` } : {};
  const method = body === undefined ? "GET" : "POST";
  const response = await fetch(url, { method, headers, body, cache: "no-store", ...options }).catch(() => {
    throw new Problem("unreachable");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (response.status === 401 && !key()) throw new Problem("sign_in");
  throw new Problem(error?.code, error?.message ?? `The server answered with status ${response.status}.`);
}

export const requestJson = async (url, body) => (await request(url, body)).json();
