// Signs in, waits for the server, and shows the page.

import { Desk } from "./desk.js";
import { $ } from "./dom.js";
import { keepKey, takeKeyFromAddress } from "./key.js";
import { listMicrophones } from "./microphone.js";
import { clearNotice, complain } from "./notice.js";
import { Problem } from "./problems.js";
import { requestJson } from "./server.js";

const RETRY_MS = 1500;

let desk;

/** `known` is the problem that is already shown, which a screen reader need not hear at every try. */
async function enter(known) {
  try {
    const config = await requestJson("page/config");
    const { data: models } = await requestJson("v1/models");
    desk ??= new Desk(config, models);
  } catch (problem) {
    if (!known || problem.code !== known) complain(problem);
    if (["not_ready", "unreachable"].includes(problem.code)) setTimeout(enter, RETRY_MS, problem.code);
    return;
  }
  clearNotice();
  $("main").hidden = false;
  if (!$("#sign-in").hidden) $("#start").focus();
  $("#sign-in").hidden = true;
  if (!isSecureContext) return complain(new Problem("insecure"));
  navigator.mediaDevices.ondevicechange = () => listMicrophones();
  await listMicrophones();
}

$("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  keepKey($("#key").value);
  $("#key").value = "";
  enter();
};
addEventListener("hashchange", () => takeKeyFromAddress() && enter());
takeKeyFromAddress();
enter();
