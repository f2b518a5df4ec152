// The control for one flag.
import { catalog } from "generated/vocabulary.json";

import { element } from "./dom.js";
import { spelling } from "./modes.js";

/**
 * @typedef {object} Handlers
 * @property {(key: string, value: string) => void} set
 * @property {(key: string, file: File) => void} open
 */

/** @param {Flag} flag */
const namesFor = (flag) => (flag.value.includes("FILE") ? catalog[`${flag.key}s`] : undefined);

/** @param {Flag} flag */
function choicesFor(flag) {
  const names = namesFor(flag)?.map(({ name, title }) => new Option(title || name, name));
  if (names) return names.sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
  if (!flag.value) return [new Option("on", "true"), new Option("off", "false")];
  return flag.choices.map((choice) => new Option(choice, choice));
}

export class Field {
  /**
   * @param {Flag} flag
   * @param {string} label
   * @param {Handlers} handlers
   */
  constructor(flag, label, handlers) {
    const { key } = flag;
    const id = `field-${key}`;
    const choices = choicesFor(flag);
    const takesFile = flag.value.includes("FILE");
    const takesSeveral = flag.value.includes(",") || flag.value.endsWith("...");
    this.flag = flag;
    this.blank = new Option("", "");
    this.other = new Option();
    this.control = takesFile || (choices.length > 0 && !takesSeveral)
      ? element("select", { id, name: key }, this.blank, ...choices)
      : element("input", { id, name: key, autocomplete: "off", autocapitalize: "off", spellcheck: false });
    this.control.oninput = () => handlers.set(key, this.control.value.trim());
    this.control.setAttribute("aria-describedby", `${id}-error ${id}-help`);
    this.error = element("p", { id: `${id}-error`, className: "error", role: "alert" });

    const caption = element("div", { className: "caption" }, element("label", { htmlFor: id }, label));
    const help = element("p", { id: `${id}-help`, className: "help" }, element("code", {}, spelling(key)), " ", flag.help);
    this.node = element("div", { className: takesFile ? "field wide" : "field" }, caption, this.control, this.error, help);
    this.node.dataset.key = key;
    if (takesFile) caption.append(...filePicker(key, handlers));
    this.showDefault(undefined);
  }

  /** @param {string} value */
  show(value) {
    const { control } = this;
    const shown = namesFor(this.flag)?.find(({ aliases }) => aliases.includes(value))?.name ?? value;
    if (control instanceof HTMLSelectElement) {
      // A file, or what only a link can say, such as a list.
      this.other.remove();
      if (![...control.options].some((option) => option.value === shown)) {
        control.append(Object.assign(this.other, { text: shown, value: shown }));
      }
    }
    if (control.value.trim() !== shown) control.value = shown;
    this.node.classList.toggle("given", value !== "");
  }

  /** @param {unknown} chosen what the engine took where the field is empty */
  showDefault(chosen) {
    const named = namesFor(this.flag)?.find(({ name }) => name === chosen)?.title;
    const word = typeof chosen === "boolean" ? ["off", "on"][Number(chosen)] : named || String(chosen ?? "");
    const example = this.flag.help.match(/, as '?([\w.]+)/)?.[1];
    if (this.control instanceof HTMLInputElement) this.control.placeholder = word || (example ? `e.g. ${example}` : "");
    this.blank.text = word ? `auto: ${word}` : "auto";
  }

  /** @param {string} message empty if all is well */
  showError(message) {
    this.error.textContent = message;
    this.control.ariaInvalid = message ? "true" : null;
    const group = this.node.closest("details");
    if (message && group) group.open = true;
  }
}

/**
 * @param {string} key
 * @param {Handlers} handlers
 */
function filePicker(key, handlers) {
  const input = element("input", { type: "file", hidden: true });
  input.onchange = () => {
    if (input.files?.[0]) handlers.open(key, input.files[0]);
    input.value = ""; // so that the same file can be opened again after an edit
  };
  const words = key === "model" ? "Open or drop a config.json" : "Open a file";
  return [input, element("button", { type: "button", className: "link", onclick: () => input.click() }, words)];
}
