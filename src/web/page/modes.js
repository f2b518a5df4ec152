// The questions that the page asks. Their fields come from the commands' flags: a mode only says which come first.
import { commands } from "generated/vocabulary.json";

/**
 * @typedef {object} Mode
 * @property {string} title
 * @property {string} command
 * @property {Record<string, string>} leading labels of the fields that are always shown, by key
 * @property {Settings} start
 * @property {Settings} [frontier] asks for the frontier, where that takes longer than the answer
 * @property {(json: any) => Settings} launch what `plan export` needs besides the settings
 */

/** @type {Record<string, Mode>} */
export const modes = {
  pretrain: {
    title: "Pre-train",
    command: "search",
    leading: {
      model: "Model", cluster: "Cluster", gpus: "GPUs", precision: "Precision", stack: "Training stack",
      seq_len: "Sequence length", global_batch: "Global batch", tokens: "Tokens in all", price: "Price a GPU-hour",
    },
    start: { model: "llama3.1-70b", cluster: "dgx-h100", gpus: "64" },
    frontier: { pareto: "true" },
    launch: () => ({}),
  },
  finetune: {
    title: "Fine-tune",
    command: "search",
    leading: {
      model: "Model", cluster: "Cluster", gpus: "GPUs", tuning: "Method", stack: "Training stack",
      lora_rank: "LoRA rank", optimizer: "Optimizer", seq_len: "Sequence length", global_batch: "Global batch",
      tokens: "Tokens in all", price: "Price a GPU-hour",
    },
    start: {
      model: "llama3.1-8b", cluster: "dgx-h100", gpus: "8", tuning: "lora", stack: "hf-trainer", seq_len: "4096",
      global_batch: "64",
    },
    frontier: { pareto: "true" },
    launch: () => ({}),
  },
  serve: {
    title: "Serve",
    command: "serve",
    leading: {
      model: "Model", cluster: "Cluster", gpus: "GPUs", precision: "Weights", engine: "Engine",
      input_len: "Tokens in", output_len: "Tokens out", max_ttft: "Longest TTFT", max_tpot: "Longest TPOT",
      rate: "Requests a second", price: "Price a GPU-hour",
    },
    start: {
      model: "llama3.1-70b", cluster: "dgx-h200", gpus: "8", precision: "fp8", input_len: "2k", output_len: "512",
      max_tpot: "40ms",
    },
    launch: ({ job }) => ({ engine: job.engine }),
  },
};

/** @param {string} command */
export const flagsOf = (command) => commands.find(({ name }) => name === command)?.flags ?? [];

// Files to write, a plan that would name files of its own, and threads have no meaning on a page.
const LEFT_OUT = ["html", "save", "plan", "threads", "pareto"];

/** @param {Mode} mode */
export const fieldsOf = (mode) => flagsOf(mode.command).filter(({ key }) => !LEFT_OUT.includes(key));

/** @param {string} key */
export const spelling = (key) => `--${key.replaceAll("_", "-")}`;

/** @param {string} word */
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * The same question for the shell, flag by flag.
 * @param {string} command
 * @param {Settings} settings
 */
export function commandWords(command, settings) {
  const switches = flagsOf(command).filter(({ value }) => !value).map(({ key }) => key);
  const flags = Object.entries(settings).map(([key, value]) => {
    if (switches.includes(key) && value === "true") return spelling(key);
    return `${quoted(spelling(key))}${value.startsWith("-") ? "=" : " "}${quoted(value)}`;
  });
  return [command === "search" ? "plan" : `plan ${command}`, ...flags];
}
