// Each reply's gap as a bar, and the parts of the chosen one as a waterfall.

import { $, el, tableRow } from "./dom.js";
import { follower } from "./follow.js";
import { median, milliseconds, minutes, sum } from "./numbers.js";

const NAMES = {
  end_of_turn: "End of turn",
  asr: "Recognition",
  llm_first_token: "First token",
  first_clause: "First clause",
  tts_first_audio: "First audio",
  queueing: "Queueing",
  transport: "Transport",
};
const follow = follower($("#gaps"), "down");

export class Latency {
  #parts;
  #recording;
  #gaps = [];
  #list = $("#gaps");

  constructor(parts, recording) {
    this.#parts = parts;
    this.#recording = recording;
    this.#list.replaceChildren();
    this.#show({ gap_ms: 1, parts_ms: {}, hidden_ms: {} });
  }

  hear(turn) {
    if (turn.type !== "antiphon.turn.latency") return;
    this.#gaps.push(turn.gap_ms);
    const bar = el("span.bar", {}, ...this.#steps(turn.parts_ms));
    const row = el("button", {}, el("time", {}, minutes(this.#recording.now)), bar, milliseconds(turn.gap_ms));
    row.onclick = () => this.#show(turn, row);
    this.#list.style.setProperty("--whole", Math.max(...this.#gaps));
    this.#list.append(row);
    follow();
    this.#show(turn, row);
  }

  #show({ gap_ms, parts_ms, hidden_ms }, chosen) {
    for (const row of this.#list.children) row.setAttribute("aria-pressed", row === chosen);
    const steps = this.#steps(parts_ms);
    const ahead = this.#steps(
      hidden_ms,
      Math.max(0, (parts_ms.end_of_turn ?? 0) - sum(Object.values(hidden_ms))),
      ".ahead",
    );
    const rows = this.#parts.map((part, index) => {
      const bar = el("span.bar", { "--whole": gap_ms }, ahead[index], steps[index]);
      if (hidden_ms[part]) bar.append(el("span.unseen", {}, `${milliseconds(hidden_ms[part])} done ahead`));
      return tableRow(NAMES[part] ?? part, bar, milliseconds(parts_ms[part]));
    });
    $("#waterfall tbody").replaceChildren(...rows);
    $("#median-gap").textContent = milliseconds(median(this.#gaps));
  }

  /** A piece of bar for each part, end to end. */
  #steps(lengths, start = 0, style = "") {
    return this.#parts.map((part) => {
      const length = lengths[part] ?? 0;
      start += length;
      return el(`i.${part}${style}`, { "--start": start - length, "--length": length });
    });
  }
}
