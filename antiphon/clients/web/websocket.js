// A call over a WebSocket, for networks that WebRTC cannot cross. The page does the playing.

import { key } from "./key.js";
import { Resampler, decodePcm, encodePcm } from "./samples.js";

const RATE = 24000;
const NORMAL_CLOSURE = 1000;

export class WebSocketLine {
  name = "WebSocket";
  #terms;
  #socket;

  constructor(terms) {
    this.#terms = terms;
  }

  async connect() {
    const { query, session, sound, onEvent, onClose } = this.#terms;
    const url = new URL(`v1/realtime?${query}`, document.baseURI);
    url.protocol = url.protocol.replace("http", "ws");
    if (session.model) url.searchParams.set("model", session.model);
    const socket = (this.#socket = new WebSocket(url, [
      "realtime",
      ...(key() ? [`openai-insecure-api-key.${key()}`] : []),
    ]));
    const play = playing(sound);
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      play(event);
      onEvent(event);
    };
    await new Promise((resolve, reject) => {
      socket.onopen = resolve;
      socket.onerror = reject;
    });
    socket.onclose = ({ code }) => onClose(code === NORMAL_CLOSURE);
    if (Object.keys(session).length) this.send({ type: "session.update", event_id: "session", session });
    const resampler = new Resampler(sound.context.sampleRate, RATE);
    sound.listeners.add(({ user }) =>
      this.send({ type: "input_audio_buffer.append", audio: encodePcm(resampler.push(user)) }),
    );
  }

  async useMicrophone() {} // it comes through the tap

  send(event) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(event));
  }

  async playoutDelay() {
    return 0;
  }

  async close() {
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close(NORMAL_CLOSURE);
  }
}

function playing(sound) {
  const player = sound.player();
  let resampler;
  return (event) => {
    if (event.type === "response.created") resampler = new Resampler(RATE, sound.context.sampleRate);
    if (event.type === "response.output_audio.delta") player.postMessage(resampler.push(decodePcm(event.delta)));
    if (event.type === "input_audio_buffer.speech_started" || event.response?.status === "cancelled")
      player.postMessage(null);
  };
}
