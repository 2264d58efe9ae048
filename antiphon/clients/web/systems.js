// This visit's replies, gaps and ratings, for each combination of engines.

import { $, el, tableRow } from "./dom.js";
import { fixed, mean, median, milliseconds } from "./numbers.js";

export function systemName({ e2e, asr, llm, tts }) {
  return e2e ?? [asr, llm, tts].join(" · ");
}

export class Systems {
  #questions;
  #replies = new Map(); // by item
  #current;
  #replying; // a reply is finished by the engines that began it

  constructor(questions) {
    this.#questions = Object.keys(questions);
    const headings = ["System", "Replies", "Median gap", ...this.#questions];
    $("#systems thead").replaceChildren(el("tr", {}, ...headings.map((text) => el("th", { scope: "col" }, text))));
  }

  hear({ type, engines, item, item_id, gap_ms }) {
    if (type === "antiphon.engines") this.#current = systemName(engines);
    else if (type === "response.created") this.#replying = this.#current;
    else if (type === "conversation.item.added" && item.role === "assistant") this.#reply(item.id);
    else if (type === "antiphon.turn.latency") this.#reply(item_id).gap = gap_ms;
    else return;
    this.#draw();
  }

  rated({ item, question, score }) {
    this.#reply(item).scores.set(question, score);
    this.#draw();
  }

  #reply(item) {
    if (!this.#replies.has(item)) this.#replies.set(item, { system: this.#replying, scores: new Map() });
    return this.#replies.get(item);
  }

  #draw() {
    const all = [...this.#replies.values()];
    const rows = [...new Set([...all.map(({ system }) => system), this.#current])].map((name) => {
      const replies = all.filter(({ system }) => system === name);
      const gaps = replies.flatMap(({ gap }) => gap ?? []);
      const means = this.#questions.map((question) => {
        const scores = replies.flatMap(({ scores }) => scores.get(question) ?? []);
        return scores.length
          ? el("span", {}, el("b", {}, fixed(mean(scores), 1)), el("span.note", {}, ` ×${scores.length}`))
          : "–";
      });
      return tableRow(name, replies.length, milliseconds(median(gaps)), ...means);
    });
    $("#systems tbody").replaceChildren(...rows);
  }
}
