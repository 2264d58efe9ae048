// Conversions of audio. The context runs at the device's own rate: Firefox connects a microphone to no other.

const LOBES = 8;
const STEPS = 256; // of the table, for each lobe
const KERNEL = Float32Array.from({ length: LOBES * STEPS + 1 }, (_, step) => {
  const x = (Math.PI * step) / STEPS;
  return (x ? Math.sin(x) / x : 1) * Math.cos(x / LOBES / 2) ** 2;
});

/** A windowed sinc filter, for a stream that comes in pieces. */
export class Resampler {
  #step;
  #cutoff;
  #reach;
  #held;
  #position;

  constructor(from, to) {
    this.#step = from / to;
    this.#cutoff = Math.min(1, to / from);
    this.#reach = LOBES / this.#cutoff;
    this.#held = new Float32Array(Math.ceil(this.#reach));
    this.#position = this.#held.length;
  }

  push(samples) {
    const input = new Float32Array(this.#held.length + samples.length);
    input.set(this.#held);
    input.set(samples, this.#held.length);
    const [reach, cutoff, output] = [this.#reach, this.#cutoff, []];
    let at = this.#position;
    for (; at + reach < input.length; at += this.#step) {
      let value = 0;
      for (let i = Math.max(0, Math.ceil(at - reach)); i <= at + reach; i++) {
        value += input[i] * KERNEL[Math.round(Math.abs(i - at) * cutoff * STEPS)];
      }
      output.push(value * cutoff);
    }
    const spent = Math.max(0, Math.floor(at - reach));
    [this.#held, this.#position] = [input.subarray(spent), at - spent];
    return Float32Array.from(output);
  }
}

export const toInt16 = (sample) => Math.round(32767 * Math.max(-1, Math.min(1, sample)));

export function encodePcm(samples) {
  return btoa(String.fromCharCode(...new Uint8Array(Int16Array.from(samples, toInt16).buffer)));
}

export function decodePcm(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return Float32Array.from(new Int16Array(bytes.buffer), (sample) => sample / 32768);
}
