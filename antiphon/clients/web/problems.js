// Everything that can go wrong, with what happened and what to do. The server's own codes are among the names.

const ADVICE = {
  insecure: [
    "The microphone needs HTTPS",
    "Browsers give no microphone to a page on plain HTTP. Open it on localhost, or ask whoever runs the server to start it with --tls-cert and --tls-key.",
  ],
  microphone_denied: [
    "The microphone is blocked",
    "Allow it for this site, from the icon beside the address, and try again. You can also type a turn.",
  ],
  microphone_missing: ["No microphone was found", "Plug one in and try again. You can also type a turn."],
  microphone_busy: ["The microphone could not be opened", "Close any other program that is using it, and try again."],
  microphone_lost: ["The microphone was disconnected", "Plug one in, and press Unmute."],
  sign_in: [
    "Sign in to talk",
    "Open the link that the server printed when it started, or paste that link or a key below.",
  ],
  invalid_api_key: [
    "This link or key has expired, or is wrong",
    "Ask whoever runs the server for a new one, and paste it below.",
  ],
  server_full: ["The server is full", "It has as many calls as it can take. Try again in a minute."],
  draining: ["The server is stopping", "It takes no new calls. Try again in a minute."],
  not_ready: ["The server is still loading its engines", "Wait a moment. This page will be ready when they are."],
  unreachable: [
    "The server cannot be reached",
    "Check your connection, and that the server is running. Then try again.",
  ],
  blocked: [
    "The call could not connect",
    "The server answers, but calls do not get through. A proxy or firewall may be blocking WebSockets; try another network.",
  ],
  dropped: [
    "The connection dropped",
    "Check your network, and press Start talking for a new call. This call's transcript and report are still here.",
  ],
  hung_up: [
    "The agent hung up",
    "You can still rate its replies and download the report, or press Start talking for a new call.",
  ],
  engine_failed: ["An engine failed", "Try again, or choose another engine."],
  unsupported_by_model: ["This model takes no typed turns", "Say it aloud, or choose another model."],
};

export class Problem extends Error {
  /** `detail` is the server's own account, which is shown where the code alone says too little. */
  constructor(code, detail = "") {
    const [title, advice] = ADVICE[code] ?? ["That did not work", ""];
    super(advice && code !== "engine_failed" ? advice : `${detail.replace(/[^.]$/, "$&.")} ${advice}`.trim());
    this.code = code;
    this.title = title;
  }
}
