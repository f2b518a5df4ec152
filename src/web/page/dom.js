/**
 * A new element. Strings among its children are text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} id of an element in index.html */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} label
 * @param {() => string} text
 */
export function copyButton(label, text) {
  const button = element("button", { type: "button", className: "copy" }, label);
  button.onclick = async () => {
    // A page that came over plain HTTP has no clipboard.
    const copying = navigator.clipboard?.writeText(text()) ?? Promise.reject(new Error("no clipboard"));
    button.textContent = await copying.then(() => "Copied", () => "Select it to copy");
    setTimeout(() => { button.textContent = label; }, 1500);
  };
  return button;
}
