// Two lanes of speech, with the pauses, gaps and overlaps between them. The server settles those about two seconds
// late, so the newest stretch is drawn paler, from the voices alone.

import { $, el } from "./dom.js";
import { KINDS } from "./figures.js";
import { follower } from "./follow.js";
import { milliseconds, minutes } from "./numbers.js";

const MARK_EVERY_S = 5;
const LABEL_S = 1.5; // the width of a mark, which waits until it fits
const follow = follower($("#scroller"), "right");

export class Timeline {
  #recording;
  #track = $("#track");
  #unsettled = [];
  #nextMark = 0;
  #now = 0;

  constructor(recording) {
    this.#recording = recording;
    this.#track.replaceChildren();
  }

  hear({ type, entry, events }) {
    if (entry?.type === "voice") this.#voice(entry);
    if (type === "antiphon.turn_taking") events.forEach((event) => this.#settle(event));
  }

  draw() {
    this.#now = Math.max(this.#now, this.#recording.now);
    this.#track.style.setProperty("--now", this.#now);
    for (; this.#nextMark + LABEL_S <= this.#now; this.#nextMark += MARK_EVERY_S) {
      this.#track.append(el("time", { "--start": this.#nextMark }, minutes(this.#nextMark)));
    }
    follow();
  }

  #voice({ side, on, at }) {
    const sounding = this.#track.querySelector(`.sounding.${side}`);
    if (on && !sounding) {
      const bar = this.#track.appendChild(el(`i.unsettled.sounding.${side}`, { "--start": at }));
      this.#unsettled.push({ side, start: at, bar });
    } else if (!on && sounding) {
      sounding.classList.remove("sounding");
      sounding.style.setProperty("--end", at);
    }
  }

  #settle({ kind, start, end, speaker }) {
    const title = `${KINDS[kind]}, ${milliseconds(1000 * (end - start))}`;
    this.#track.append(
      el(kind === "ipu" ? `i.ipu.${speaker}` : `i.${kind}`, { "--start": start, "--end": end, title }),
    );
    if (kind !== "ipu") return;
    const covered = (voice) => voice.side === speaker && voice.start < end;
    this.#unsettled.filter(covered).forEach(({ bar }) => bar.remove());
    this.#unsettled = this.#unsettled.filter((voice) => !covered(voice));
  }
}
