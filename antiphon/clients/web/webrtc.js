// A call over WebRTC. `websocket.js` has the same shape.

import { request } from "./server.js";

const GATHER_MS = 1500;
const CONNECT_MS = 4000;

/** The server took the call, but no packets got through. */
export class NoPath extends Error {}

export class WebRtcLine {
  name = "WebRTC";
  #terms;
  #peer;
  #channel;
  #audio;
  #place; // the call's URL, while the server holds a place for it

  /** `terms`: {query, session, iceServers, sound, onEvent, onClose(inOrder)} */
  constructor(terms) {
    this.#terms = terms;
    this.#peer = new RTCPeerConnection({ iceServers: terms.iceServers, bundlePolicy: "max-bundle" });
    this.#audio = this.#peer.addTransceiver("audio");
    this.#audio.receiver.jitterBufferTarget = 0; // as little as the network allows
    this.#channel = this.#peer.createDataChannel("oai-events");
  }

  async connect() {
    const { sound, onEvent, onClose } = this.#terms;
    const [peer, channel] = [this.#peer, this.#channel];
    channel.onmessage = ({ data }) => onEvent(JSON.parse(data));
    await peer.setRemoteDescription({ type: "answer", sdp: await this.offer() });
    sound.playTrack(this.#audio.receiver.track);
    await new Promise((resolve, reject) => {
      channel.onopen = resolve;
      setTimeout(() => reject(new NoPath()), CONNECT_MS);
    });
    // A server that stops also closes its channels in order, but then it answers no more.
    channel.onclose = async () => {
      this.#place = null;
      onClose(
        peer.connectionState !== "failed" &&
          (await request("healthz").then(
            () => true,
            () => false,
          )),
      );
    };
  }

  /** Asks for a place, and returns the server's answer. Throws its refusal. */
  async offer() {
    const { query, session, iceServers } = this.#terms;
    await this.#peer.setLocalDescription();
    if (iceServers.length) await this.#gathered(); // without them, the server learns our address from our packets
    const form = new FormData();
    form.set("sdp", this.#peer.localDescription.sdp);
    form.set("session", JSON.stringify(session));
    const response = await request(`v1/realtime/calls?${query}`, form);
    this.#place = `v1/realtime/calls/${response.headers.get("Location").split("/").at(-1)}`;
    if (this.#peer.signalingState === "closed") await this.close(); // given up while the server loaded an engine
    return response.text();
  }

  async useMicrophone(track) {
    await this.#audio.sender.replaceTrack(track);
  }

  send(event) {
    if (this.#channel.readyState === "open") this.#channel.send(JSON.stringify(event));
  }

  /** By how many seconds the agent is heard later than its packets come. */
  async playoutDelay() {
    const heard = [...(await this.#audio.receiver.getStats()).values()].find(({ type }) => type === "inbound-rtp");
    return heard?.jitterBufferDelay / heard?.jitterBufferEmittedCount || 0;
  }

  async close() {
    const place = this.#place;
    const connected = this.#peer.connectionState === "connected";
    this.#channel.onmessage = this.#channel.onclose = this.#place = null;
    this.#peer.close();
    // With no path, the server would not hear of that, and would keep the place for some seconds.
    if (place && !connected) await request(`${place}/hangup`, "", { keepalive: true }).catch(() => {});
  }

  #gathered() {
    return new Promise((resolve) => {
      this.#peer.onicecandidate = ({ candidate }) => candidate || resolve();
      setTimeout(resolve, GATHER_MS);
    });
  }
}
