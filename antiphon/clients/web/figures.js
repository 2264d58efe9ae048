// The call's running turn-taking figures, beside people's.

import { $, el, tableRow } from "./dom.js";
import { fixed, sum } from "./numbers.js";

export const KINDS = { ipu: "IPU", pause: "Pause", gap: "Gap", overlap: "Overlap" };

export class Figures {
  #people;
  #events = [];

  constructor(people) {
    this.#people = people;
    this.#draw();
  }

  hear({ type, events }) {
    if (type !== "antiphon.turn_taking") return;
    this.#events.push(...events);
    this.#draw();
  }

  #draw() {
    const events = this.#events;
    const span =
      events.length && Math.max(...events.map(({ end }) => end)) - Math.min(...events.map(({ start }) => start));
    const rows = Object.entries(KINDS).map(([kind, name]) => {
      const lengths = events.filter((event) => event.kind === kind).map(({ start, end }) => end - start);
      const pair = (ours, theirs) => [el("b", {}, fixed(ours / span, 1)), fixed(theirs[kind], 1)];
      return tableRow(
        name,
        ...pair(60 * lengths.length, this.#people.per_minute),
        ...pair(100 * sum(lengths), this.#people.percent),
      );
    });
    $("#figures tbody").replaceChildren(...rows);
  }
}
