// One call's audio graph. Both sides pass through a tap, which feeds the meters, the report and the WebSocket.

const [USER, AGENT] = [0, 1];

export class Sound {
  context = new AudioContext({ latencyHint: "interactive" }); // made within the click, or it would not be let play
  listeners = new Set(); // each gets {user, agent, end}
  #speaker = new Audio();
  #tap;
  #sources = []; // kept, or Firefox would collect them

  async open() {
    await this.context.audioWorklet.addModule(new URL("worklets.js", import.meta.url));
    const mono = { channelCount: 1, channelCountMode: "explicit" };
    this.#tap = new AudioWorkletNode(this.context, "tap", { numberOfInputs: 2, ...mono });
    this.#tap.port.onmessage = ({ data }) => this.listeners.forEach((listener) => listener(data));
    this.#tap.connect(this.context.destination); // it is silent, but Safari runs only what leads there
  }

  listenTo(microphone) {
    this.#tapStream(new MediaStream([microphone]), USER);
  }

  /** An element plays it, not the graph, which would add delay and hide it from some echo cancellers. */
  playTrack(track) {
    this.#speaker.autoplay = true;
    this.#speaker.srcObject = new MediaStream([track]);
    this.#tapStream(this.#speaker.srcObject, AGENT);
  }

  /** Returns the port of a `Player`. */
  player() {
    const player = new AudioWorkletNode(this.context, "player", { numberOfInputs: 0, outputChannelCount: [1] });
    player.connect(this.context.destination);
    player.connect(this.#tap, 0, AGENT);
    return player.port;
  }

  close() {
    this.listeners.clear();
    this.#speaker.srcObject = null;
    this.context.close();
  }

  #tapStream(stream, side) {
    this.#sources[side]?.disconnect();
    this.#sources[side] = this.context.createMediaStreamSource(stream);
    this.#sources[side].connect(this.#tap, 0, side);
  }
}
