// The right-hand side: the engine's own report, with the command line and the launch script.
import { byId, copyButton, element } from "./dom.js";

const answer = byId("answer");
const launch = element("section", { id: "launch" });

/** @param {string[]} words */
const commandLine = (words) =>
  element("code", {}, ...words.flatMap((word, i) => [i ? " " : "", element("span", {}, word)]));

/** @param {string[]} messages */
const cautions = (messages) => messages.map((message) => element("p", { className: "warning" }, message));

/** @param {string[]} words */
export function showCommand(words) {
  byId("command").replaceChildren(commandLine(words), copyButton("Copy", () => words.join(" ")));
}

/** @param {"working" | "refining" | "done" | "failed"} status */
export function showStatus(status) {
  document.body.dataset.status = status;
  answer.ariaBusy = String(status === "working");
}

/**
 * The last answer stays, faded, so that the page does not jump while a number is half typed.
 * @param {string} message
 */
export function showFailure(message) {
  byId("failure").textContent = message;
  byId("glance").textContent = message;
  byId("report").inert = true;
  showStatus("failed");
}

/** @param {Answered} reply */
export function showReport({ page, warnings }) {
  // The engine has escaped all text, and the page's policy would let no inline script run.
  const drawn = new DOMParser().parseFromString(page, "text/html");
  const textOf = (/** @type {string} */ selector) => drawn.querySelector(selector)?.textContent ?? "";
  byId("title").textContent = textOf("h1");
  byId("subtitle").textContent = textOf("header p");
  byId("glance").replaceChildren(element("b", {}, textOf(".tiles b")), " ", textOf("header p"));
  byId("failure").textContent = "";
  byId("warnings").replaceChildren(...cautions(warnings));
  document.title = `${textOf("h1")} · meshplan`;

  const cards = [...drawn.querySelectorAll("main > :not(header, footer)")];
  const table = cards.findIndex((card) => card.querySelector("table"));
  cards.splice(table < 0 ? cards.length : table + 1, 0, launch);
  byId("report").replaceChildren(...cards);
  byId("report").inert = false;
}

/**
 * Holds the script's place, so that no script of an earlier plan can be copied.
 * @param {boolean} hasPlan
 */
export function awaitLaunch(hasPlan) {
  launch.hidden = !hasPlan;
  launch.replaceChildren(element("h2", {}, "Launch it"), element("pre", { className: "script dim" }, "Writing the script…"));
}

/**
 * @param {Reply} reply of `export`
 * @param {string[]} words its command line
 */
export function showLaunch(reply, words) {
  const heading = element("h2", {}, "Launch it");
  if ("error" in reply || !reply.json.text) {
    const why = "error" in reply ? reply.error : reply.warnings.join("; ");
    launch.replaceChildren(heading, element("p", { className: "dim" }, `There is no script: ${why}.`));
    return;
  }
  const { text } = reply.json;
  const save = element("button", { type: "button" }, "Download");
  save.onclick = () => element("a", { download: "launch.sh", href: `data:text/plain,${encodeURIComponent(text)}` }).click();
  launch.replaceChildren(
    element("div", { className: "heading" }, heading, save, copyButton("Copy", () => text)),
    ...cautions(reply.warnings),
    element("pre", { className: "script", tabIndex: 0 }, text),
    element("p", { className: "dim" }, "From ", commandLine(words)));
}
