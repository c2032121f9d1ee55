// The API reference: Swagger UI, with the examples fitted to a served model so that each runs as offered.
// The page does the fitting because /openapi.json needs no key, and so must tell nothing about the models.

import { lookUp, openApiDocument, servedModels, storedKey } from "./api.js";
import { listModels } from "./controls.js";
import { $ } from "./dom.js";
import { commonWords, spread } from "./examples.js";
import { failure } from "./failures.js";

const WORD = /\S+/g;

/** A copy of an example with each of its strings changed. */
const withStrings = (example, change) => JSON.parse(JSON.stringify(example), (_, value) => (typeof value === "string" ? change(value) : value));

async function fitExamples(spec, model) {
  const operations = Object.values(spec.paths).flatMap(Object.values);
  const parameters = operations.flatMap(({ parameters = [] }) => parameters);
  const bodies = operations.flatMap(({ requestBody }) => requestBody?.content["application/json"] ?? []);
  const holders = [...parameters, ...bodies].filter(({ example }) => example !== undefined);

  const texts = [];
  for (const { example } of holders) withStrings(example, (text) => texts.push(text));
  const words = [...new Set(texts.join(" ").match(WORD))];
  const [found, common] = await Promise.all([lookUp(model, words), commonWords(model)]);
  const standIns = spread(common, words.length);
  const fitted = new Map(words.map((word, at) => [word, found[at].known ? word : standIns[at]]));

  for (const holder of holders) holder.example = withStrings(holder.example, (text) => text.replace(WORD, (word) => fitted.get(word)));
  for (const body of bodies) body.example.model = model;
  for (const parameter of parameters.filter(({ name }) => name === "model" || name === "name")) parameter.example = model;
}

/** The model in the address, or else the first. */
async function chooseModel() {
  const models = await servedModels();
  const asked = new URLSearchParams(location.search).get("model");
  const model = models.includes(asked) ? asked : models[0];
  listModels($("model"), models, model);
  $("model").parentElement.hidden = false;
  return model;
}

function draw(spec) {
  spec.servers = [{ url: new URL(".", document.baseURI).href.slice(0, -1) }]; // through whatever prefix this page came
  const onComplete = () => storedKey() && swagger.preauthorizeApiKey("HTTPBearer", storedKey());
  const swagger = SwaggerUIBundle({ spec, domNode: $("reference"), tryItOutEnabled: true, deepLinking: true, validatorUrl: null, onComplete });
}

$("model").onchange = ({ target }) => (location.search = new URLSearchParams({ model: target.value }));
let spec;
try {
  spec = await openApiDocument();
  await fitExamples(spec, await chooseModel());
} catch (error) {
  $("result").append(failure(error, () => location.reload()));
}
if (spec) draw(spec); // without a key or a model, it can still be read
