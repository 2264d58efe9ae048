// The two nodes that run on the audio thread.

const BLOCK_S = 0.01;

/** Hands both sides' sound to the page in blocks, each with the context's time at its end. */
class Tap extends AudioWorkletProcessor {
  #size = 128 * Math.round((BLOCK_S * sampleRate) / 128);
  #sides = this.#blank();
  #filled = 0;

  #blank() {
    return [new Float32Array(this.#size), new Float32Array(this.#size)];
  }

  process(inputs) {
    inputs.forEach(([samples], side) => samples && this.#sides[side].set(samples, this.#filled));
    this.#filled += 128;
    if (this.#filled === this.#size) {
      const [user, agent] = this.#sides;
      this.port.postMessage({ user, agent, end: currentTime + 128 / sampleRate }, [user.buffer, agent.buffer]);
      [this.#sides, this.#filled] = [this.#blank(), 0];
    }
    return true;
  }
}

/** Plays what it is sent at once, since the server sends ahead by enough. `null` drops all that is queued. */
class Player extends AudioWorkletProcessor {
  #queue = [];

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      if (data) this.#queue.push(data);
      else this.#queue = this.#queue.slice(0, 1).map(fadeOut);
    };
  }

  process(_, [[output]]) {
    for (let filled = 0; filled < output.length && this.#queue.length;) {
      const part = this.#queue[0].subarray(0, output.length - filled);
      output.set(part, filled);
      filled += part.length;
      this.#queue[0] = this.#queue[0].subarray(part.length);
      if (!this.#queue[0].length) this.#queue.shift();
    }
    return true;
  }
}

/** A cut with no fade would click. */
function fadeOut(samples) {
  return samples.slice(0, 256).map((sample, index, { length }) => sample * (1 - index / length));
}

registerProcessor("tap", Tap);
registerProcessor("player", Player);
