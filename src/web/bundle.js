// Makes the site from the compiled engine and page/: bundle.js ENGINE_FOLDER SITE_FOLDER.
//
// A page opened from a file can fetch nothing and import no module. So the site is made of plain scripts, one of
// which holds the WebAssembly, and the worker starts from a string.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { gzipSync } from "node:zlib";

import { startEngine } from "./page/start_engine.js";

const [generated, site] = process.argv.slice(2);
const page = `${import.meta.dirname}/page`;
const wasm = fs.readFileSync(`${generated}/engine.wasm`);

/** @type {(entry: string, output: string, ...options: string[]) => void} */
const bundle = (entry, output, ...options) => {
  const common = ["--bundle", "--minify", "--log-level=warning", `--alias:generated=${generated}`];
  execFileSync("esbuild", [`${page}/${entry}`, `--outfile=${output}`, ...common, ...options], { stdio: "inherit" });
};

// The engine is asked now for the names, the flags and the report's style, so that the form need not wait for it.
Object.assign(globalThis, { self: { location: { href: "" } } });
const engine = await startEngine(createRequire(import.meta.url)(`${generated}/engine.js`), new WebAssembly.Module(wasm));
const listed = JSON.parse(engine.run("list", [], []));
const vocabulary = { ...JSON.parse(engine.describe()), catalog: listed.json };
fs.writeFileSync(`${generated}/vocabulary.json`, JSON.stringify(vocabulary));
fs.writeFileSync(`${generated}/report.css`, listed.page.match(/<style>(.*?)<\/style>/s)[1]);

fs.mkdirSync(site, { recursive: true });
bundle("worker.js", `${generated}/worker.txt`);
bundle("main.js", `${site}/app.js`);
bundle("app.css", `${site}/app.css`);
for (const file of ["index.html", "icon.svg"]) fs.copyFileSync(`${page}/${file}`, `${site}/${file}`);
fs.writeFileSync(`${site}/engine.js`, `self.meshplanEngine = "${gzipSync(wasm, { level: 9 }).toString("base64")}";\n`);
