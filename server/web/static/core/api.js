// Requests to the HTTP API, and the token that they carry.

import { queryText } from "./route.js";

const TOKEN_KEY = "benchd.token";
const USUAL_PATIENCE_S = 45;

/**
 * A link's token. It replaces the stored one only once the daemon has accepted it.
 * @type {string | undefined}
 */
let offeredToken;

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

/** @returns {never} */
export function noAnswer() {
  throw new ApiError(0, "benchd does not answer.");
}

export function hasToken() {
  return offeredToken !== undefined || localStorage.getItem(TOKEN_KEY) !== null;
}

/** @param {string} token empty to forget it */
export function setToken(token) {
  offeredToken = undefined;
  if (token) {
    localStorage.setItem(TOKEN_KEY, token);
  } else {
    localStorage.removeItem(TOKEN_KEY);
  }
}

/** Forgets the token that was refused. True if that was a link's, and a stored one is left. */
export function dropRefusedToken() {
  setToken(offeredToken === undefined ? "" : (localStorage.getItem(TOKEN_KEY) ?? ""));
  return hasToken();
}

/** Moves the secret of `#token=SECRET` out of the URL, so that a shared link never has it. */
export function adoptLinkToken() {
  if (!location.hash.startsWith("#token=")) {
    return false;
  }
  offeredToken = new URLSearchParams(location.hash.slice(1)).get("token") || undefined;
  history.replaceState(null, "", "#/fleet");
  return true;
}

/**
 * @param {string} path below /api/v1/
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {{headers?: Words, patienceS?: number}} [options] how long the reply may take to begin
 */
export async function request(path, query, signal, { headers, patienceS = USUAL_PATIENCE_S } = {}) {
  const token = offeredToken ?? localStorage.getItem(TOKEN_KEY);
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), 1000 * patienceS);
  const response = await fetch(`api/v1/${path}${queryText(query)}`, {
    signal: AbortSignal.any([signal, impatience.signal]),
    // What cannot go into a header would make every request throw, rather than be refused.
    headers: {
      ...headers,
      ...(token && { Authorization: `Bearer ${token.replace(/[^!-~]/g, "?")}` }),
    },
  })
    .catch(noAnswer)
    .finally(() => clearTimeout(timer));
  if (response.ok && token === offeredToken) {
    setToken(token);
  }
  if (!response.ok) {
    const reply = await response.json().catch(() => ({}));
    throw new ApiError(response.status, reply.error ?? `The server answered ${response.status}.`);
  }
  return response;
}
