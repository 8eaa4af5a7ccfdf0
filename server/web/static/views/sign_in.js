import { setToken } from "../core/api.js";
import { h } from "../ui/dom.js";
import { note } from "../ui/parts.js";

/**
 * @param {boolean} wasRefused
 * @param {() => void} proceed
 */
export function signInView(wasRefused, proceed) {
  document.title = "Sign in · benchd";
  const input = /** @type {HTMLInputElement} */ (
    h("input", { id: "token", type: "password", required: true, autocomplete: "off" })
  );
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    setToken(input.value.replace(/^.*#token=/, "").trim());
    proceed();
  }
  return h(
    "form.card.sign-in",
    { submit },
    h("h1", {}, "Sign in"),
    wasRefused &&
      h("p.bad", { role: "alert" }, "That token was refused. It may have expired or been revoked."),
    h("label", { for: "token" }, "Token"),
    input,
    h("button.primary", { type: "submit" }, "Sign in"),
    note(
      "Paste a token that may read, or the link that ",
      h("code", {}, "benchctl dashboard"),
      " prints.",
    ),
  );
}
