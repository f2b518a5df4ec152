// Asks the engine in its worker. Only the latest question matters.
import workerSource from "generated/worker.txt";

import { fromBase64 } from "./base64.js";

const workerUrl = URL.createObjectURL(new Blob([workerSource], { type: "text/javascript" }));

/** @returns {Promise<WebAssembly.Module>} */
async function compile() {
  await new Promise((resolve, reject) => {
    const onerror = () => reject(new Error("engine.js is missing"));
    document.head.append(Object.assign(document.createElement("script"), { src: "engine.js", onload: resolve, onerror }));
  });
  const packed = new Blob([fromBase64(self.meshplanEngine ?? "")]);
  const unpacked = packed.stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(unpacked).arrayBuffer());
}

const compiling = compile();
let worker = new Worker(workerUrl);
let isBusy = false;
let questions = 0;

/** Drops the question in hand, whose promise then never settles. Only ending the worker can stop a search. */
export function abandon() {
  questions += 1;
  if (!isBusy) return;
  worker.terminate();
  worker = new Worker(workerUrl);
  isBusy = false;
}

/**
 * @param {string} command
 * @param {Settings} settings
 * @param {Files} files
 * @returns {Promise<Reply>}
 */
export function ask(command, settings, files) {
  abandon();
  const question = questions;
  return new Promise((resolve) => {
    const send = (/** @type {WebAssembly.Module} */ compiled) => {
      if (question !== questions) return;
      isBusy = true;
      worker.onmessage = ({ data }) => {
        if (question !== questions) return;
        isBusy = false;
        resolve(data);
      };
      worker.postMessage({ compiled, command, settings, files });
    };
    compiling.then(send, (failure) => resolve({ error: `the engine could not start in this browser (${failure})` }));
  });
}
