// What the engine gives, and what the page's modules pass each other.
interface Flag { key: string; value: string; help: string; choices: string[]; group: string }
interface Descriptor { name: string; title: string; aliases: string[]; parameters?: number }

/** By key, as they would be typed. */
type Settings = Record<string, string>;
/** The bytes of the user's files, by name. */
type Files = Map<string, Uint8Array>;
interface State { mode: string; settings: Settings; files: Files }

interface Answered { json: any; page: string; warnings: string[] }
type Reply = Answered | { error: string };

interface Engine {
  run(command: string, settings: [string, string][], files: [string, Uint8Array][]): string;
  describe(): string;
}
type CreateEngine = (options: object) => Promise<Engine>;

interface Window { meshplanEngine?: string }

// bundle.js writes these.
declare module "generated/vocabulary.json" {
  export const version: string;
  export const commands: { name: string; flags: Flag[] }[];
  export const catalog: Record<string, Descriptor[] | undefined>;
}
declare module "generated/engine.js" {
  const create: CreateEngine;
  export default create;
}
declare module "generated/worker.txt" {
  const source: string;
  export default source;
}

// Node's types are not installed.
declare module "node:*";
interface ImportMeta { dirname: string }
