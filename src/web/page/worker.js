// Runs commands off the page's thread.
import create from "generated/engine.js";

import { startEngine } from "./start_engine.js";

/** @type {Promise<Engine> | undefined} */
let engine;

self.onmessage = async ({ data: { compiled, command, settings, files } }) => {
  try {
    engine ??= startEngine(create, compiled);
    self.postMessage(JSON.parse((await engine).run(command, Object.entries(settings), [...files])));
  } catch (failure) {
    engine = undefined; // after a trap its memory cannot be trusted
    self.postMessage({ error: `the engine stopped (${failure}); the command line may still answer this` });
  }
};
