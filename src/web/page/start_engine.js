/**
 * An instance of the engine, from code that is already compiled.
 * @param {CreateEngine} create Emscripten's factory
 * @param {WebAssembly.Module} compiled
 * @returns {Promise<Engine>}
 */
export function startEngine(create, compiled) {
  return new Promise((resolve, reject) => {
    /** @type {(imports: WebAssembly.Imports, receive: Function) => void} */
    const instantiateWasm = (imports, receive) => {
      WebAssembly.instantiate(compiled, imports).then((instance) => receive(instance, compiled), reject);
    };
    create({ instantiateWasm }).then(resolve, reject);
  });
}
