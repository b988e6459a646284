// A stand-in for the Gemini API, whose next replies a test can script.
import { json } from "node:stream/consumers";

import { listen } from "./process.js";

/** The pieces of an unscripted answer in prose. */
export const prose = ["過去問を ", "first,\n\n", 'data: "then" rest.'];

/** The smallest value with something in every part of a JSON schema. */
function example(schema) {
  if (schema.enum) return schema.enum[0];
  if (schema.items) return [example(schema.items)];
  if (!schema.properties) return "word";
  return Object.fromEntries(Object.entries(schema.properties).map(([name, part]) => [name, example(part)]));
}

/** One request to the model, and the ways to end it. */
class Turn {
  #response;
  #streaming;
  #text = "";

  constructor(request, body, response) {
    this.body = body;
    this.#response = response;
    this.#streaming = request.url.includes(":streamGenerateContent");
  }

  /** Adds to the answer. A stream gets it at once. */
  say(text) {
    if (this.#streaming) this.#send({ candidates: [{ content: { parts: [{ text }] } }] });
    else this.#text += text;
    return this;
  }

  finish(finishReason = "STOP", outputTokens = 20) {
    this.#send({
      candidates: [{ content: { parts: [{ text: this.#text }] }, finishReason }],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount: outputTokens },
    });
    this.#response.end();
  }

  answer() {
    const schema = this.body.generationConfig.responseJsonSchema;
    for (const piece of schema ? [JSON.stringify(example(schema))] : prose) this.say(piece);
    this.finish();
  }

  fail(code, status, details) {
    this.#response.writeHead(code).end(JSON.stringify({ error: { code, status, message: status, details } }));
  }

  /** Fails as a per-minute quota does. */
  busy(seconds) {
    const retry = { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${seconds}s` };
    this.fail(429, "RESOURCE_EXHAUSTED", [retry]);
  }

  #send(chunk) {
    const text = JSON.stringify(chunk);
    this.#response.write(this.#streaming ? `data: ${text}\n\n` : text);
  }
}

export async function startModel(t) {
  const turns = [];
  const waiting = [];
  const { host } = await listen(t, async (request, response) => {
    const turn = new Turn(request, await json(request), response);
    turns.push(turn);
    if (waiting.length > 0) waiting.shift()(turn);
    else turn.answer();
  });
  return {
    env: { GOOGLE_GEMINI_BASE_URL: `http://${host}`, GEMINI_API_KEY: "stand-in" },
    /** Every request so far. */
    turns,
    /** @returns {Promise<Turn>} the next request, which is left for the test to end */
    next: () => new Promise((resolve) => waiting.push(resolve)),
  };
}
