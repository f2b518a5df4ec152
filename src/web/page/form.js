// A mode's fields: the leading ones, then every other flag under its group.
import { element } from "./dom.js";
import { Field } from "./field.js";
import { fieldsOf, spelling } from "./modes.js";

export class Form {
  /**
   * @param {import("./modes.js").Mode} mode
   * @param {import("./field.js").Handlers} handlers
   */
  constructor(mode, handlers) {
    this.fields = fieldsOf(mode).map((flag) => new Field(flag, mode.leading[flag.key] ?? spelling(flag.key).slice(2), handlers));
    const grid = (/** @type {Field[]} */ fields) => element("div", { className: "fields" }, ...fields.map(({ node }) => node));
    const leading = Object.keys(mode.leading).flatMap((key) => this.fields.filter(({ flag }) => flag.key === key));
    const others = this.fields.filter((field) => !leading.includes(field));

    // A command's own options come first in its table, but matter least here.
    const titles = [...new Set(others.map(({ flag }) => flag.group))].sort((a, b) => +(a === "Options") - +(b === "Options"));
    this.groups = titles.map((title) => {
      const fields = others.filter(({ flag }) => flag.group === title);
      const count = element("span", { className: "count" });
      return { fields, count, node: element("details", {}, element("summary", {}, title, count), grid(fields)) };
    });
    this.nodes = [grid(leading), ...this.groups.map(({ node }) => node)];
  }

  /** @param {Settings} settings */
  show(settings) {
    for (const field of this.fields) field.show(settings[field.flag.key] ?? "");
    for (const { fields, count } of this.groups) {
      const given = fields.filter(({ flag }) => flag.key in settings).length;
      count.textContent = given ? `${given} set` : "";
    }
  }

  /**
   * @param {any} json an answer
   * @param {Settings} settings that it answers
   */
  showDefaults(json, settings) {
    const chosen = { ...json.recommended?.layout, ...json.job };
    for (const field of this.fields) field.showDefault(field.flag.key in settings ? undefined : chosen[field.flag.key]);
  }

  /**
   * Puts a message beside the field that it is about. It starts with its place, a flag or a file, or else names a flag.
   * @param {string} message empty to clear
   * @param {Settings} settings
   * @returns {Field | undefined}
   */
  showError(message, settings) {
    const placeOf = (/** @type {Field} */ { flag }) =>
      [spelling(flag.key), settings[flag.key]].find((place) => place && message.startsWith(`${place}:`));
    /** @type {string[]} */
    const named = message.match(/--[a-z0-9-]+/g) ?? [];
    const blamed = this.fields.find(placeOf) ?? this.fields.find(({ flag }) => spelling(flag.key) === named[0]);
    for (const field of this.fields) field.showError(field === blamed ? message.replace(/^--[a-z0-9-]+: /, "") : "");
    return blamed;
  }
}
