// The call's report and its quality scores, which the server makes from the page's own recording.

import { $, el, tableRow } from "./dom.js";
import { complain } from "./notice.js";
import { fixed } from "./numbers.js";
import { requestJson } from "./server.js";

const PROMISE = $("#reporting").textContent;

export class Report {
  #recording;
  #scored; // {entries, html}: a report with scores, which is offered for as long as it covers the whole call
  #busy = false;

  constructor() {
    $("#download").onclick = () => this.#work("Making the report…", (recording) => this.#download(recording));
    $("#score").onclick = () =>
      this.#work("Scoring. This can take some minutes…", (recording) => this.#score(recording));
  }

  offer(recording) {
    this.#recording = recording;
    this.#scored = null;
    $("#quality").replaceChildren();
    $("#download").disabled = $("#score").disabled = false;
  }

  async #work(status, job) {
    if (this.#busy) return;
    this.#setBusy(true, status);
    await job(this.#recording).catch(complain);
    this.#setBusy(false, PROMISE);
  }

  /** Not `disabled`, which would take the keyboard's focus away. */
  #setBusy(busy, status) {
    this.#busy = busy;
    for (const button of [$("#download"), $("#score")]) button.setAttribute("aria-disabled", busy);
    $("#reporting").textContent = status;
  }

  async #download(recording) {
    const current = this.#scored?.entries === recording.entries.length;
    const { html } = current ? this.#scored : await requestJson("page/report", recording.asForm());
    const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
    el("a", { href, download: `antiphon-${recording.id}.html` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async #score(recording) {
    const entries = recording.entries.length;
    const { figures, html } = await requestJson("page/report?quality=true", recording.asForm());
    if (recording !== this.#recording) return;
    this.#scored = { entries, html };
    const { scores, skipped } = figures.quality;
    const rows = Object.entries(scores).map(([name, score]) => tableRow(name, el("b", {}, fixed(score, 2))));
    const reasons = [...new Set(Object.values(skipped))].map((reason) => {
      const names = Object.keys(skipped).filter((name) => skipped[name] === reason);
      return el("p.note", {}, `Skipped ${names.join(", ")}: ${reason}`);
    });
    $("#quality").replaceChildren(
      el("table", { "aria-label": "Quality scores" }, el("tbody", {}, ...rows)),
      ...reasons,
    );
  }
}
