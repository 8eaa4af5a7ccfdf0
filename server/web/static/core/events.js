// A job's server-sent events. They are read through fetch, as EventSource cannot send a token.

import { ApiError, request } from "./api.js";

const RETRY_MS = 3000;

/**
 * @param {ReadableStream<BufferSource>} body
 * @returns {AsyncGenerator<Words>} each event's fields
 */
async function* parseEvents(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (unfinished + chunk.value).split("\n\n");
    unfinished = blocks.pop() ?? "";
    for (const block of blocks) {
      const fields = block.matchAll(/(?:^|\n)(\w+): ?([^\n]*)/g);
      yield Object.fromEntries(Array.from(fields, ([, name, value]) => [name, value]));
    }
  }
}

/** @param {AbortSignal} signal */
function nextVisibilityChange(signal) {
  return new Promise((resolve) => {
    document.addEventListener("visibilitychange", resolve, { once: true, signal });
  });
}

/**
 * Resolves at the job's end. It lets go while the page is hidden, and resumes where it left off.
 * @param {string} jobId
 * @param {AbortSignal} signal
 * @param {(event: JobEvent) => void} onEvent
 */
export async function followJob(jobId, signal, onEvent) {
  /** @type {Words} */
  const resume = {};

  /** @param {AbortSignal} connection */
  async function readToEnd(connection) {
    const path = `jobs/${encodeURIComponent(jobId)}/events`;
    const { status, body } = await request(path, {}, connection, { headers: resume });
    if (status === 204 || !body) {
      return true;
    }
    for await (const { id, event, data } of parseEvents(body)) {
      if (event === "end" || event === "error") {
        return event === "end";
      }
      if (id) {
        resume["Last-Event-ID"] = id;
      }
      if (data) {
        onEvent(JSON.parse(data));
      }
    }
    return false;
  }

  while (!signal.aborted) {
    if (document.hidden) {
      await nextVisibilityChange(signal);
    }
    const connection = new AbortController();
    const disconnect = () => connection.abort();
    signal.addEventListener("abort", disconnect, { signal: connection.signal });
    void nextVisibilityChange(connection.signal).then(disconnect);
    try {
      if (await readToEnd(connection.signal)) {
        return;
      }
    } catch (error) {
      if (error instanceof ApiError && !error.isOutage && error.status !== 429) {
        throw error;
      }
    } finally {
      disconnect();
    }
    if (!document.hidden) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
