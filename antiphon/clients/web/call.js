// One call, on whichever transport connects. Its `hear` gets the server's events, and `{type: "ended", problem}` last.

import { openMicrophone } from "./microphone.js";
import { Problem } from "./problems.js";
import { Recording } from "./recording.js";
import { request } from "./server.js";
import { Sound } from "./sound.js";
import { NoPath, WebRtcLine } from "./webrtc.js";
import { WebSocketLine } from "./websocket.js";

const SILENT_FOR_MS = 10_000; // the server's clock ticks four times a second

export class Call {
  sound = new Sound();
  recording;
  connected = false;
  ended = false;
  #hear;
  #terms;
  #line;
  #microphone;
  #watchdog;
  #responding = false;

  constructor(config, { session, consent }, hear) {
    this.#hear = hear;
    this.recording = new Recording(this.sound, config.report_audio_s);
    this.#terms = {
      query: new URLSearchParams({ timeline: true, consent }),
      session,
      iceServers: config.ice_servers,
      sound: this.sound,
      onEvent: (event) => this.#onEvent(event),
      onClose: (inOrder) => this.end(new Problem(inOrder ? "hung_up" : "dropped")),
    };
  }

  get transport() {
    return this.#line.name;
  }

  get muted() {
    return !(this.#microphone?.enabled && this.#microphone.readyState === "live");
  }

  /** If it cannot connect, the call ends. */
  async connect({ withMicrophone }) {
    try {
      await this.sound.open();
      if (withMicrophone && !this.ended) await this.changeMicrophone();
      const forced = new URLSearchParams(location.search).get("transport") === "websocket";
      if (forced || !window.RTCPeerConnection || !(await this.#tryWebRtc())) await this.#tryWebSocket();
      this.connected = true;
    } catch (problem) {
      this.end(problem);
    }
  }

  async changeMicrophone() {
    this.#microphone?.stop(); // phones open one at a time
    const track = await openMicrophone();
    if (this.ended) return track.stop();
    this.#microphone?.stop(); // of a change that overlapped with this one
    this.#microphone = track;
    track.onended = () => this.#hear({ type: "error", error: { code: "microphone_lost" } });
    this.sound.listenTo(track);
    await this.#line?.useMicrophone(track);
  }

  async setMuted(muted) {
    if (this.#microphone?.readyState === "live") this.#microphone.enabled = !muted;
    else if (!muted) await this.changeMicrophone();
  }

  send(event) {
    this.#line.send(event);
  }

  type(text) {
    if (this.#responding) this.send({ type: "response.cancel" });
    this.send({
      type: "conversation.item.create",
      item: { type: "message", role: "user", content: [{ type: "input_text", text }] },
    });
    this.send({ type: "response.create" });
    this.#responding = true;
  }

  end(problem) {
    if (this.ended) return;
    this.ended = true;
    clearTimeout(this.#watchdog);
    this.recording.finish();
    this.#line?.close();
    this.#microphone?.stop();
    this.sound.close();
    this.#hear({ type: "ended", problem });
  }

  async #dial(Line) {
    if (this.ended) return;
    this.#line = new Line(this.#terms);
    await this.#line.useMicrophone(this.#microphone ?? null);
    await this.#line.connect();
  }

  async #tryWebRtc() {
    try {
      await this.#dial(WebRtcLine);
      return true;
    } catch (error) {
      if (error instanceof Problem && error.code !== "invalid_offer") throw error;
      if (!(error instanceof NoPath || this.ended)) console.warn(error);
      await this.#line?.close();
      return false;
    }
  }

  async #tryWebSocket() {
    try {
      await this.#dial(WebSocketLine);
    } catch {
      // A browser hides why a WebSocket was refused, so the server is asked.
      const query = new URLSearchParams({ model: this.#terms.session.model ?? "" });
      if (!this.ended) await request(`page/admission?${query}`, "");
      throw new Problem("blocked");
    }
  }

  #onEvent(event) {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.end(new Problem("dropped")), SILENT_FOR_MS);
    if (event.type === "response.created") {
      this.#responding = true;
      this.#line.playoutDelay().then(
        (seconds) => (this.recording.playoutDelay = seconds),
        () => {},
      );
    }
    if (event.type === "response.done") this.#responding = false;
    if (event.type === "antiphon.timeline") this.recording.add(event.entry);
    this.#hear(event);
  }
}
