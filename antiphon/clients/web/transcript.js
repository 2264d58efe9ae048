// Both sides' words, as they come.

import { $, el } from "./dom.js";
import { follower } from "./follow.js";
import { announce } from "./notice.js";

const NAMES = { user: "You", agent: "Agent" };
const TRANSCRIPTION = "conversation.item.input_audio_transcription";
const follow = follower($("#transcript"), "down");

export class Transcript {
  #list = $("#transcript");
  #turns = new Map();
  #ratingFor;

  /** `ratingFor(item)` makes the controls that go under a reply. */
  constructor(ratingFor) {
    this.#ratingFor = ratingFor;
    this.#list.replaceChildren();
  }

  hear(event) {
    const change = this.#changes[event.type];
    if (!change) return;
    change(event);
    follow();
  }

  #changes = {
    "conversation.item.added": ({ item, previous_item_id }) => {
      if (item.type !== "message" || item.role === "system") return;
      const turn = this.#turn(item.id, item.role === "user" ? "user" : "agent");
      turn.joined = true;
      const previous = this.#turns.get(previous_item_id)?.row;
      if (previous && turn.row.compareDocumentPosition(previous) & Node.DOCUMENT_POSITION_FOLLOWING)
        previous.after(turn.row);
    },
    "conversation.item.done": ({ item }) => {
      const text = item.content?.map((part) => part.transcript ?? part.text).join(" ");
      if (text || item.role === "assistant") this.#settle(item.id, text ?? "");
    },
    "conversation.item.deleted": ({ item_id }) => this.#remove(item_id),
    [`${TRANSCRIPTION}.delta`]: ({ item_id, delta }) => this.#extend(this.#turn(item_id, "user"), delta),
    [`${TRANSCRIPTION}.completed`]: ({ item_id, transcript }) => this.#settle(item_id, transcript || "(no words)"),
    [`${TRANSCRIPTION}.failed`]: ({ item_id }) => this.#settle(item_id, "(not transcribed)"),
    "response.output_audio_transcript.delta": ({ item_id, delta }) => this.#extend(this.#turns.get(item_id), delta),
    "response.output_text.delta": ({ item_id, delta }) => this.#extend(this.#turns.get(item_id), delta),
    "antiphon.reply.unheard": ({ item_id, text }) => {
      const rest = el("del", { title: "Interrupted: this was never heard" }, text.trimStart());
      this.#turns
        .get(item_id)
        ?.words.after(text.startsWith(" ") ? " " : "", el("span.unseen", {}, " Not heard: "), rest);
    },
    "antiphon.tool.called": ({ name }) => this.#list.append(el("li.turn.tool.note", {}, `Used the tool ${name}`)),
    // Words that never joined the conversation were no turn after all.
    "input_audio_buffer.speech_started": ({ item_id }) => {
      this.#turns.forEach(({ joined }, id) => joined || id === item_id || this.#remove(id));
    },
  };

  #turn(id, side) {
    if (!this.#turns.has(id)) {
      const words = el("span.said", {}, "…");
      const bubble = el("p.words", { dir: "auto" }, words);
      const row = el(`li.turn.provisional.${side}`, {}, el("span.unseen", {}, `${NAMES[side]}: `), bubble);
      this.#turns.set(id, { side, row, words, text: "", joined: false, settled: false });
      this.#list.append(row);
    }
    return this.#turns.get(id);
  }

  #extend(turn, delta) {
    if (!turn || turn.settled) return; // a backchannel has no turn
    turn.words.textContent = turn.text += delta;
    if (turn.side === "agent") turn.row.classList.remove("provisional");
  }

  #settle(id, text) {
    const turn = this.#turns.get(id);
    if (!turn) return;
    turn.words.textContent = text;
    turn.row.classList.remove("provisional");
    if (text && !turn.settled) {
      if (turn.side === "agent") turn.row.append(this.#ratingFor(id));
      // Not by default: the reader would speak over the agent, and into the microphone.
      if ($("#read-out").checked) announce(`${NAMES[turn.side]}: ${text}`);
    }
    turn.settled = true;
  }

  #remove(id) {
    this.#turns.get(id)?.row.remove();
    this.#turns.delete(id);
  }
}
