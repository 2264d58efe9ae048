// The blind listening test. The page knows a pair only by a random ticket, and its sides only as A and B.

import { $, el } from "./dom.js";
import { keepKey, takeKeyFromAddress } from "./key.js";
import { request, requestJson } from "./server.js";

const SIDES = ["A", "B"];
const FOCUS = {
  semantic: "Listen for replies that help, are right, and remember what was said.",
  paralinguistic: "Listen to how the user speaks, and whether the replies suit it.",
  ambient: "Listen to what is going on around the user, and whether the replies cope with it.",
};
const choices = [...document.querySelectorAll("#choices button")];
const player = (side) => $(`#audio-${side}`);
const heard = new Set();
let ticket = "";
let busy = false;

function voter() {
  const drawn = [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => byte.toString(16).padStart(2, "0"));
  localStorage.antiphonVoter ??= drawn.join("");
  return localStorage.antiphonVoter;
}

const mayVote = () => heard.size === SIDES.length && !busy;

function refresh() {
  for (const button of choices) button.setAttribute("aria-disabled", !mayVote());
  for (const side of SIDES) {
    const note = $(`#heard-${side}`);
    note.textContent = heard.has(side) ? "Heard" : player(side).src ? "Not heard yet" : busy ? "Loading…" : "No audio";
    note.classList.toggle("heard", heard.has(side));
  }
  $("#hint").textContent = mayVote() ? "Neither length nor order is a merit." : "Play both to the end, and then vote.";
}

async function nextPair(skipped = "") {
  const pair = await requestJson("ballots", JSON.stringify({ voter: voter(), skipped }));
  ticket = pair.ticket ?? "";
  heard.clear();
  for (const audio of SIDES.map(player)) {
    URL.revokeObjectURL(audio.src);
    audio.removeAttribute("src");
    audio.load();
  }
  $("#count").textContent = `${pair.voted} of ${pair.pairs} voted`;
  $("#count").hidden = false;
  $("#test").hidden = !pair.test;
  $("#sign-in").hidden = true;
  $("main").hidden = !ticket;
  $("#done").hidden = Boolean(ticket);
  $(ticket ? "#task" : "#done h2").focus();
  if (!ticket) return;
  $("#asked").replaceChildren(...pair.questions.filter(Boolean).map((text) => el("li.words", {}, text)));
  $("#focus").textContent = FOCUS[pair.tier];
  refresh();
  // Fetched, because an audio element cannot send the key.
  const sounds = await Promise.all(SIDES.map(async (side) => (await request(`ballots/${ticket}/${side}`)).blob()));
  SIDES.forEach((side, place) => (player(side).src = URL.createObjectURL(sounds[place])));
}

/** Runs one exchange with the server at a time, and shows what went wrong. */
async function attempt(work) {
  if (busy) return;
  busy = true;
  $("#notice").replaceChildren();
  refresh();
  try {
    await work();
  } catch (problem) {
    const signIn = ["sign_in", "invalid_api_key"].includes(problem.code);
    $("#sign-in").hidden = !signIn;
    if (signIn) $("#key").focus();
    const text = [el("h2", {}, problem.title ?? "That did not work"), el("p", {}, problem.message)];
    if (problem.code !== "sign_in") $("#notice").append(el("div", {}, el("div", {}, ...text)));
    if (problem.code === "lapsed") await nextPair().catch(() => {}); // the notice stands, and Skip tries again
  }
  busy = false;
  refresh();
}

function vote(choice) {
  if (!mayVote()) return;
  attempt(async () => {
    await request(`ballots/${ticket}/vote`, JSON.stringify({ choice }));
    heard.clear();
    await nextPair();
  });
}

function toggle(audio) {
  if (!audio.paused) audio.pause();
  else if (audio.src) audio.play().catch(() => {}); // a pause may come before it has begun
}

for (const side of SIDES) {
  const audio = player(side);
  audio.onplay = () => {
    for (const other of SIDES.map(player)) if (other !== audio) other.pause();
    audio.classList.add("playing");
  };
  audio.onpause = audio.onemptied = () => audio.classList.remove("playing");
  audio.onended = () => {
    heard.add(side);
    refresh();
  };
}
for (const button of choices) button.onclick = () => vote(button.value);
$("#skip").onclick = () => attempt(() => nextPair(ticket));
$("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  keepKey($("#key").value);
  attempt(nextPair);
};
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input")) return;
  const key = event.key.toLowerCase();
  if (key === "1" || key === "2") toggle(player(SIDES[key - 1]));
  const choice = { a: "A", b: "B", t: "tie" }[key];
  if (choice) vote(choice);
};
window.onhashchange = () => takeKeyFromAddress() && attempt(nextPair);

takeKeyFromAddress();
attempt(nextPair);
