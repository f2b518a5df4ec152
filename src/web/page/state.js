// The state as the URL's fragment, which a browser sends to no server: #mode=serve&model=config.json&file:config.json=...
import { fromBase64, toBase64 } from "./base64.js";
import { modes } from "./modes.js";

const FILE = "file:";

/**
 * @param {string} mode
 * @returns {State}
 */
export const startOf = (mode) => ({ mode, settings: { ...modes[mode].start }, files: new Map() });

/**
 * A key that is no flag is kept, so that the engine names it. Throws if the link is damaged.
 * @param {string} fragment
 * @returns {State}
 */
export function stateOf(fragment) {
  const pairs = [...new URLSearchParams(fragment.replace(/^#/, ""))];
  const repeated = pairs.find(([key], i) => pairs.findIndex(([other]) => other === key) !== i);
  if (repeated) throw new Error(`it gives ${repeated[0]} twice`);
  const { mode = "pretrain", ...given } = Object.fromEntries(pairs);
  if (!Object.hasOwn(modes, mode)) throw new Error(`its mode is not one of ${Object.keys(modes).join(", ")}`);
  if (Object.keys(given).length === 0) return startOf(mode);

  /** @type {State} */
  const state = { mode, settings: {}, files: new Map() };
  for (const [key, value] of Object.entries(given)) {
    if (key.startsWith(FILE)) state.files.set(key.slice(FILE.length), fromBase64(value));
    else if (value) state.settings[key.replaceAll("-", "_")] = value;
  }
  return state;
}

/** @param {State} state */
export function fragmentOf({ mode, settings, files }) {
  const pairs = new URLSearchParams({ mode, ...settings });
  for (const [name, bytes] of files) {
    if (Object.values(settings).includes(name)) pairs.set(FILE + name, toBase64(bytes));
  }
  return `#${pairs}`.replaceAll("%2C", ",").replaceAll("%3A", ":");
}
