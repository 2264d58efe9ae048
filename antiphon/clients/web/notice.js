// Tells the person things: problems in a banner, and news to screen readers alone.

import { $, el } from "./dom.js";
import { Problem } from "./problems.js";

const CALM = ["hung_up", "not_ready", "sign_in"];

export function announce(text) {
  $("#announcer").textContent = text;
}

export function clearNotice() {
  $("#notice").replaceChildren();
}

export function complain(error) {
  if (!(error instanceof Problem)) console.error(error);
  const { code, title, message } = error instanceof Problem ? error : new Problem("unexpected", error.message);
  const dismiss = el("button", {}, "Dismiss");
  dismiss.onclick = clearNotice;
  const words = el("div", {}, el("strong", {}, title), el("p", {}, message));
  $("#notice").replaceChildren(el(CALM.includes(code) ? "div.calm" : "div", {}, words, dismiss));
  if (code === "sign_in" || code === "invalid_api_key") {
    $("#sign-in").hidden = false;
    $("#key").focus();
  }
}
