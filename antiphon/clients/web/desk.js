// Starts and ends calls, and hands their events to the parts of the page.

import { Call } from "./call.js";
import { $ } from "./dom.js";
import { Figures } from "./figures.js";
import { Floor, showFloor } from "./floor.js";
import { Latency } from "./latency.js";
import { announce, clearNotice, complain } from "./notice.js";
import { Problem } from "./problems.js";
import { Ratings } from "./ratings.js";
import { Report } from "./report.js";
import { Settings } from "./settings.js";
import { Systems } from "./systems.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";

const FRAME_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 250 : 50;

export class Desk {
  #config;
  #settings;
  #systems;
  #ratings;
  #report = new Report();
  #call = null;
  #views = []; // of the call, once it has opened
  #frames;

  constructor(config, models) {
    this.#config = config;
    this.#settings = new Settings(config, models);
    this.#systems = new Systems(config.questions);
    this.#ratings = new Ratings(config.questions, (rating) => this.#systems.rated(rating));
    new Figures(config.people);
    new Latency(config.latency_parts);
    $("#start").onclick = (event) => {
      event.preventDefault();
      if (this.#call) this.#call.end();
      else this.#dial({ withMicrophone: true });
    };
    $("#mute").onclick = () => this.#adjust((call) => call.setMuted(!call.muted));
    $("#microphone").onchange = () => this.#adjust((call) => this.#changeMicrophone(call));
    $("#typing").onsubmit = (event) => {
      event.preventDefault();
      this.#type();
    };
    addEventListener("pagehide", () => this.#call?.end());
    this.#showControls();
  }

  async #dial(how) {
    if (!isSecureContext) return complain(new Problem("insecure"));
    if (!$("#dial").reportValidity()) return; // the consent is still to be chosen
    clearNotice();
    const terms = { session: this.#settings.session, consent: new FormData($("#dial")).get("consent") === "yes" };
    this.#call = new Call(this.#config, terms, (event) => this.#hear(event, terms));
    showFloor("connecting");
    announce("Connecting");
    this.#showControls();
    await this.#call.connect(how);
  }

  /** A typed turn starts a call if there is none, with the microphone off. */
  async #type() {
    if (!this.#call) await this.#dial({ withMicrophone: false });
    const text = $("#typed").value.trim();
    if (!text || !this.#call?.connected) return;
    this.#call.type(text);
    $("#typed").value = "";
  }

  async #changeMicrophone(call) {
    const muted = call.muted;
    await call.changeMicrophone();
    await call.setMuted(muted);
  }

  async #adjust(change) {
    if (this.#call) await change(this.#call).catch(complain);
    this.#showControls();
  }

  #hear(event, terms) {
    if (event.entry?.type === "opening") this.#opened(event.entry, terms);
    for (const view of [this.#settings, this.#systems, ...this.#views]) view.hear(event);
    if (event.type === "ended") this.#ended(event.problem);
    // A reply may end by itself while the typed turn that cancels it is on its way.
    if (event.type === "error" && event.error.code !== "response_cancel_not_active") {
      complain(new Problem(event.error.code, event.error.message));
      this.#showControls();
    }
  }

  #opened(opening, terms) {
    const call = this.#call;
    this.#views = [
      new Floor(call),
      new Transcript((item) => this.#ratings.controls(opening, item)),
      new Timeline(call.recording),
      new Latency(this.#config.latency_parts, call.recording),
      new Figures(this.#config.people),
    ];
    this.#frames = setInterval(() => this.#draw(), FRAME_MS);
    this.#settings.attach((event) => call.send(event), terms.session);
    this.#report.offer(call.recording);
    $("#transport").textContent = call.transport;
    announce(`Connected over ${call.transport}. ${call.muted ? "Your microphone is off." : "You can speak now."}`);
    this.#showControls();
  }

  #ended(problem) {
    clearInterval(this.#frames);
    showFloor("off");
    this.#draw();
    this.#call = null;
    this.#views = [];
    if (problem) complain(problem);
    else announce("Call ended");
    this.#showControls();
  }

  #draw() {
    for (const view of this.#views) view.draw?.();
  }

  #showControls() {
    const [call, open] = [this.#call, this.#views.length > 0];
    $("#start").textContent = open ? "Hang up" : call ? "Cancel" : "Start talking";
    $("#start").classList.toggle("ends", Boolean(call));
    $("#mute").textContent = call?.muted ? "Unmute" : "Mute";
    $("#mute").hidden = $("#transport").hidden = !open;
    $("#call").classList.toggle("muted", open && call.muted);
    $("#consent").hidden = $("#consent").disabled = !this.#config.storage || Boolean(call);
    $("#recording").hidden = !open || call.recording.entries[0].consent !== "given";
  }
}
