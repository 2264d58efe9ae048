// The four-point scales under each reply.

import { $, el } from "./dom.js";
import { complain } from "./notice.js";
import { requestJson } from "./server.js";

const SCORES = { 1: "1, worst", 2: "2", 3: "3", 4: "4, best" };

export class Ratings {
  #questions;
  #onRated;
  #sent = Promise.resolve(); // one at a time, since the last to arrive is the one that counts

  constructor(questions, onRated) {
    this.#questions = Object.entries(questions);
    this.#onRated = onRated;
    const asked = this.#questions.map(([name, text]) => el("span", {}, el("b", {}, `${name}:`), ` ${text}`));
    $("#questions").replaceChildren(el("span", {}, "Rate from 1 (worst) to 4 (best)."), ...asked);
  }

  /** Without consent, the rating does not leave the page. */
  controls({ call, consent }, item) {
    $("#questions").hidden = !this.#questions.length;
    const outcome = el("span", { role: "status" });
    const scales = this.#questions.map(([question, text]) => {
      const points = Object.entries(SCORES).map(([value, label]) =>
        el(
          "label",
          {},
          el("input", { type: "radio", name: `${item} ${question}`, value, "aria-label": label }),
          el("span", { "aria-hidden": true }, value),
        ),
      );
      const scale = el(
        "div.scale",
        { role: "radiogroup", "aria-label": text, title: text },
        el("span", {}, question),
        ...points,
      );
      scale.onchange = ({ target }) => {
        const rating = { call, item, question, score: Number(target.value) };
        this.#onRated(rating);
        if (consent === "given") this.#sent = this.#sent.then(() => store(rating, outcome));
      };
      return scale;
    });
    return el("div.rating.note", {}, ...scales, outcome);
  }
}

async function store(rating, outcome) {
  outcome.textContent = "";
  const { stored } = await requestJson("page/ratings", JSON.stringify(rating)).catch(
    (problem) => complain(problem) ?? {},
  );
  outcome.textContent = stored ? "Stored" : "Not stored";
}
