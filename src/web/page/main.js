// Keeps the form, the URL and the answer in step.
import { version } from "generated/vocabulary.json";

import { awaitLaunch, showCommand, showFailure, showLaunch, showReport, showStatus } from "./answer.js";
import { byId, copyButton, element } from "./dom.js";
import { abandon, ask } from "./engine.js";
import { Form } from "./form.js";
import { commandWords, flagsOf, modes } from "./modes.js";
import { fragmentOf, startOf, stateOf } from "./state.js";

const TYPING_PAUSE_MS = 120;
const MOST_FILE_BYTES = 512 * 1024; // a link holds the file, and browsers limit its length

let state = startOf("pretrain");
/** @type {Form} */
let form;
let timer = 0;
/** @type {Record<string, State>} what was last asked in each mode */
const visited = {};

/** @param {string} message */
function fail(message) {
  form.showError(message, state.settings);
  showFailure(message);
}

// The plan comes first. Its script and the frontier follow, unless the question has changed by then.
async function answer() {
  const { settings, files } = state;
  const mode = modes[state.mode];
  history.replaceState(null, "", fragmentOf(state));
  const start = performance.now();
  const reply = await ask(mode.command, settings, files);
  if ("error" in reply) {
    fail(reply.error);
    return;
  }
  const hasPlan = Boolean(reply.json.recommended) && !reply.json.comparison;
  form.showError("", settings);
  form.showDefaults(reply.json, settings);
  awaitLaunch(hasPlan);
  showReport(reply);
  showStatus("refining");
  performance.measure("answer", { start });

  if (hasPlan) {
    const isTaken = (/** @type {string[]} */ [key]) => flagsOf("export").some((flag) => flag.key === key);
    const exported = { ...mode.launch(reply.json), ...Object.fromEntries(Object.entries(settings).filter(isTaken)) };
    showLaunch(await ask("export", exported, files), commandWords("export", exported));
  }
  if (hasPlan && mode.frontier) {
    const fuller = await ask(mode.command, { ...settings, ...mode.frontier }, files);
    if (!("error" in fuller)) showReport(fuller);
  }
  showStatus("done");
}

function pause() {
  clearTimeout(timer);
  abandon();
}

/** @param {number} delay */
function changed(delay) {
  pause();
  form.show(state.settings);
  showCommand(commandWords(modes[state.mode].command, state.settings));
  showStatus("working");
  timer = setTimeout(answer, delay);
}

/** @type {import("./field.js").Handlers} */
const handlers = {
  set(key, value) {
    if (value) state.settings[key] = value;
    else delete state.settings[key];
    changed(document.activeElement instanceof HTMLInputElement ? TYPING_PAUSE_MS : 0);
  },
  async open(key, file) {
    const bytes = file.size > MOST_FILE_BYTES ? undefined : await file.arrayBuffer().catch(() => undefined);
    if (!bytes) {
      pause();
      fail(`--${key}: ${file.name} is not a file of at most ${MOST_FILE_BYTES / 1024} KiB, as a config or a descriptor is`);
      return;
    }
    state.files.set(file.name, new Uint8Array(bytes));
    handlers.set(key, file.name);
  },
};

/** @param {State} next */
function enter(next) {
  state = visited[next.mode] = next;
  form = new Form(modes[next.mode], handlers);
  byId("fields").replaceChildren(...form.nodes);
  for (const input of byId("modes").querySelectorAll("input")) input.checked = input.value === next.mode;
  changed(0);
}

/** @param {string} mode the model and the cluster go along, once the user has chosen them */
function switchTo(mode) {
  const next = { ...(visited[mode] ?? startOf(mode)) };
  next.files = new Map([...next.files, ...state.files]);
  for (const key of ["model", "cluster"]) {
    const value = state.settings[key];
    if (value && value !== modes[state.mode].start[key]) next.settings[key] = value;
  }
  enter(next);
}

function followLink() {
  try {
    enter(stateOf(location.hash));
  } catch (damage) {
    enter(state);
    pause();
    showFailure(`This link cannot be read: ${/** @type {Error} */ (damage).message}`);
  }
}

// A file dropped on a field that takes one is for that field. Anywhere else it is the model.
function acceptDrops() {
  const mark = (/** @type {boolean} */ on) => document.body.classList.toggle("dragging", on);
  window.ondragover = (event) => {
    if (mark(event.dataTransfer?.types.includes("Files") ?? false)) event.preventDefault();
  };
  window.ondragleave = () => mark(false);
  window.ondrop = (event) => {
    mark(false);
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    const field = /** @type {Element} */ (event.target).closest(".field:has([type=file])");
    handlers.open(field?.getAttribute("data-key") ?? "model", file);
  };
}

byId("modes").append(...Object.entries(modes).map(([mode, { title }]) =>
  element("label", {}, element("input", { type: "radio", name: "mode", value: mode, onchange: () => switchTo(mode) }), title)));
byId("share").append(copyButton("Copy link", () => location.href));
byId("version").textContent = version;
byId("reset").onclick = () => enter(startOf(state.mode));
byId("glance").onclick = () => byId("answer").scrollIntoView();
new IntersectionObserver(([seen]) => byId("glance").classList.toggle("away", seen.isIntersecting), { rootMargin: "0px 0px -35% 0px" })
  .observe(byId("answer"));
window.onhashchange = followLink;
acceptDrops();
followLink();
