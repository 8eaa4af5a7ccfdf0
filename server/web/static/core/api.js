// Requests to the HTTP API, and the token that they carry.

import { queryText } from "./route.js";

const TOKEN_KEY = "benchd.token";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no reply
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the daemon is away, with or without a proxy in front, rather than refusing. */
  get isOutage() {
    return this.status === 0 || this.status > 501;
  }
}

export function hasToken() {
  return localStorage.getItem(TOKEN_KEY) !== null;
}

/** @param {string} token empty to forget it */
export function setToken(token) {
  if (token) {
    // What cannot go into a header would make every request throw, rather than be refused.
    localStorage.setItem(TOKEN_KEY, token.replace(/[^!-~]/g, "?"));
  } else {
    localStorage.removeItem(TOKEN_KEY);
  }
}

/** Moves the secret of `#token=SECRET` out of the URL, so that a shared link never has it. */
export function adoptLinkToken() {
  if (!location.hash.startsWith("#token=")) {
    return false;
  }
  setToken(new URLSearchParams(location.hash.slice(1)).get("token") ?? "");
  history.replaceState(null, "", "#/fleet");
  return true;
}

/**
 * @param {string} path below /api/v1/
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {Words} [headers]
 */
export async function request(path, query, signal, headers = {}) {
  const token = localStorage.getItem(TOKEN_KEY);
  const response = await fetch(`api/v1/${path}${queryText(query)}`, {
    signal,
    headers: token === null ? headers : { ...headers, Authorization: `Bearer ${token}` },
  }).catch(() => {
    throw new ApiError(0, "benchd does not answer.");
  });
  if (!response.ok) {
    const reply = await response.json().catch(() => ({}));
    throw new ApiError(response.status, reply.error ?? `The server answered ${response.status}.`);
  }
  return response;
}
