// The menus of engines and manner. Only what the person changed is sent, so a sign-in link's own session stands.

import { $, el } from "./dom.js";
import { systemName } from "./systems.js";

const PATHS = {
  model: "model",
  asr: "audio.input.transcription.model",
  tts: "audio.output.voice",
  eagerness: "audio.input.turn_detection.eagerness",
  backchannels: "antiphon.backchannels",
  instructions: "instructions",
};
const GROUPS = { llm: "Language models", e2e: "End-to-end models" };

const valueField = (control) => (control.type === "checkbox" ? "checked" : "value");

export class Settings {
  #changed = new Set();
  #accepted = {}; // what the call really has, by control
  #unanswered = 0;
  #loading = false;
  #send = null;

  constructor(config, models) {
    const options = (stage) => models.filter((model) => model.stage === stage).map(({ id }) => new Option(id, id));
    const stages = new Set(models.map(({ stage }) => stage).filter((stage) => stage in GROUPS));
    $("#model").replaceChildren(
      ...[...stages].map((stage) => el("optgroup", { label: GROUPS[stage] }, ...options(stage))),
    );
    $("#asr").replaceChildren(...options("asr"));
    $("#tts").replaceChildren(...options("tts"));
    const { eagerness, backchannels, instructions } = config;
    this.#show({ eagerness, backchannels, instructions });
    for (const name in PATHS) $(`#${name}`).onchange = () => this.#change(name);
  }

  /** For a new call. */
  get session() {
    return sessionOf(this.#changed);
  }

  /** From now on, changes go to this call. `dialled` is the session with which it was asked for. */
  attach(send, dialled) {
    this.#send = send;
    this.#unanswered = 0;
    if (JSON.stringify(this.session) !== JSON.stringify(dialled)) this.#update(this.session);
  }

  hear({ type, session, engines, name, error }) {
    if (type === "antiphon.engine.loading") {
      this.#loading = true;
      $("#switching").replaceChildren(`Loading ${name}…`, el("progress", { "aria-label": "Loading" }));
    } else if (type === "antiphon.engines") {
      const { e2e, llm, asr, tts } = engines;
      Object.assign(this.#accepted, e2e ? { model: e2e } : { model: llm, asr, tts });
      this.#say(this.#unanswered || this.#loading ? `Now using ${systemName(engines)}` : "");
    } else if (type === "session.created" || type === "session.updated") {
      for (const name of ["eagerness", "backchannels", "instructions"]) {
        this.#accepted[name] = PATHS[name].split(".").reduce((part, key) => part?.[key], session) ?? valueOf(name);
      }
      if (type === "session.updated") this.#answered();
    } else if (type === "error" && error.event_id === "session") {
      this.#say("");
      this.#answered();
    } else if (type === "ended") {
      this.#send = null;
      this.#say("");
    }
  }

  #change(name) {
    this.#changed.add(name);
    this.#show({});
    if (this.#send) this.#update(sessionOf([name]));
  }

  #update(session) {
    this.#unanswered++;
    this.#send({ type: "session.update", event_id: "session", session });
  }

  /** The menus go back to the truth, which differs after a refusal, or for a voice of another language. */
  #answered() {
    this.#unanswered = Math.max(0, this.#unanswered - 1);
    const { instructions, ...menus } = this.#accepted;
    if (!this.#unanswered) this.#show(document.activeElement === $("#instructions") ? menus : this.#accepted);
  }

  #show(values) {
    for (const [name, value] of Object.entries(values)) $(`#${name}`)[valueField($(`#${name}`))] = value;
    $("#asr").disabled = $("#tts").disabled = $("#model").selectedOptions[0]?.parentElement.label === GROUPS.e2e;
  }

  #say(text) {
    this.#loading = false;
    $("#switching").textContent = text;
  }
}

function valueOf(name) {
  const control = $(`#${name}`);
  return control[valueField(control)];
}

function sessionOf(names) {
  const session = {};
  for (const name of names) {
    const keys = PATHS[name].split(".");
    const last = keys.pop();
    keys.reduce((part, key) => (part[key] ??= {}), session)[last] = valueOf(name);
  }
  return session;
}
