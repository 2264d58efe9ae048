// The call's timeline and audio, held in the page for its report, since the server keeps neither.

import { Resampler, toInt16 } from "./samples.js";

const RATE = 16000;
const SLACK_S = 0.06; // a side's audio stays unbroken until it is this far from its place
const RECENT_TICKS = 12;

export class Recording {
  entries = [];
  playoutDelay = 0; // the timeline has the agent's sound when it was sent, not when it was heard
  #context;
  #offsets = []; // of the call's clock from the context's, as each recent tick had it
  #audio;
  #frames = 0;
  #endedAt;

  constructor(sound, seconds) {
    this.#context = sound.context;
    this.#audio = new Int16Array(2 * RATE * seconds);
    const [left, right] = [0, 1].map((channel) => this.#writer(channel));
    sound.listeners.add(({ user, agent, end }) => {
      if (!this.#offsets.length) return;
      left(user, end + this.#offset);
      right(agent, end + this.#offset - this.playoutDelay);
    });
  }

  get id() {
    return this.entries[0].call;
  }

  /** On the call's clock. */
  get now() {
    return this.#endedAt ?? (this.#offsets.length ? this.#context.currentTime + this.#offset : 0);
  }

  add(entry) {
    this.entries.push(entry);
    if (entry.type === "opening" || entry.type === "tick") {
      this.#offsets = [...this.#offsets.slice(1 - RECENT_TICKS), (entry.at ?? 0) - this.#context.currentTime];
    }
  }

  /** The server's own last tick comes after the line has closed. */
  finish() {
    this.#endedAt = this.now;
    if (this.entries.length) this.entries.push({ type: "tick", at: this.#endedAt, last: true });
  }

  asForm() {
    const form = new FormData();
    form.set("timeline", new Blob(this.entries.map((entry) => `${JSON.stringify(entry)}\n`)));
    form.set("audio", new Blob([this.#audio.subarray(0, 2 * this.#frames)]));
    return form;
  }

  /** The tick that was least delayed on its way tells best. */
  get #offset() {
    return Math.max(...this.#offsets);
  }

  #writer(channel) {
    const resampler = new Resampler(this.#context.sampleRate, RATE);
    let frame = -Infinity;
    return (block, end) => {
      const samples = resampler.push(block);
      const due = Math.round(end * RATE) - samples.length;
      if (Math.abs(due - frame) > SLACK_S * RATE) frame = due;
      for (const sample of samples) this.#audio[2 * frame++ + channel] = toInt16(sample); // past either end, it is ignored
      this.#frames = Math.max(this.#frames, frame);
    };
  }
}
