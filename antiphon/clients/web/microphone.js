// Opens a microphone, and lists the others.

import { $ } from "./dom.js";
import { Problem } from "./problems.js";

const CAUSES = {
  NotAllowedError: "microphone_denied",
  SecurityError: "microphone_denied",
  NotFoundError: "microphone_missing",
};

/** The one that is chosen in the menu, or the default if that has gone. */
export async function openMicrophone() {
  const deviceId = $("#microphone").value;
  const audio = {
    echoCancellation: true,
    channelCount: 1,
    latency: 0,
    ...(deviceId && { deviceId: { exact: deviceId } }),
  };
  try {
    const [track] = (await navigator.mediaDevices.getUserMedia({ audio })).getAudioTracks();
    await listMicrophones(track.getSettings().deviceId);
    return track;
  } catch (error) {
    if (error.name !== "OverconstrainedError" || !deviceId) throw new Problem(CAUSES[error.name] ?? "microphone_busy");
    $("#microphone").replaceChildren();
    return openMicrophone();
  }
}

/** Browsers name the devices only once the microphone has been allowed. */
export async function listMicrophones(chosen = $("#microphone").value) {
  const devices = await navigator.mediaDevices.enumerateDevices();
  const named = devices.filter((device) => device.kind === "audioinput" && device.label);
  $("#microphone").replaceChildren(
    ...named.map(({ label, deviceId }) => new Option(label, deviceId, false, deviceId === chosen)),
  );
  $("#microphone-field").hidden = !named.length;
}
