// Who has the floor, and how loud each side is.

import { $ } from "./dom.js";

const WORDS = {
  off: "Ready when you are",
  connecting: "Connecting…",
  ended: "Call ended",
  open: "Listening",
  muted: "Your microphone is off",
  user: "You have the floor",
  thinking: "Thinking…",
  agent: "The agent has the floor",
  both: "Both at once",
};
const RANGE_DB = 50;

export function showFloor(state) {
  $("#call").dataset.floor = state;
  if ($("#floor").textContent !== WORDS[state]) $("#floor").textContent = WORDS[state];
}

export class Floor {
  #call;
  #peaks = { user: 0, agent: 0 };
  #userTurn = false;
  #userSounds = false;
  #reply = null; // "thinking", then "agent"

  constructor(call) {
    this.#call = call;
    call.sound.listeners.add((block) => {
      for (const side in this.#peaks) {
        this.#peaks[side] = block[side].reduce((peak, sample) => Math.max(peak, Math.abs(sample)), this.#peaks[side]);
      }
    });
  }

  hear({ type, entry, response }) {
    if (type === "input_audio_buffer.speech_started") this.#userTurn = true;
    if (type === "input_audio_buffer.speech_stopped") this.#userTurn = false;
    if (type === "response.created" && response.conversation_id) this.#reply = "thinking"; // a backchannel has none
    if (type === "response.done") this.#reply = null;
    if (entry?.type === "voice" && entry.side === "user") this.#userSounds = entry.on;
    if (entry?.type === "voice" && entry.side === "agent" && entry.on && this.#reply) this.#reply = "agent";
  }

  draw() {
    showFloor(this.#state());
    for (const [side, peak] of Object.entries(this.#peaks)) {
      const level = this.#call.ended ? 0 : Math.max(0, Math.min(1, 1 + (20 * Math.log10(peak)) / RANGE_DB));
      $(`#${side}-level`).style.setProperty("--level", level.toFixed(2));
      this.#peaks[side] = peak / 3;
    }
  }

  #state() {
    if (this.#call.ended) return "ended";
    if (this.#reply === "agent") return this.#userSounds ? "both" : "agent";
    if (this.#userTurn) return "user";
    return this.#reply ?? (this.#call.muted ? "muted" : "open");
  }
}
