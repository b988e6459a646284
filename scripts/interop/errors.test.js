// The code and details that the Firebase JS SDK shows for each refusal and failure.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { signInAnonymously, signOut } from "firebase/auth";

import { assertError, modes, seconds, signUp } from "./support/client.js";
import { backends, policy } from "./support/stack.js";

const untilMidnight = seconds(10 * 3600, 12 * 3600); // it is about noon
const useOne = ({ ask }) => ask();
/** Has the model end its next request so. */
const modelWill = (end) => ({ model }) => void model.next().then(end);

// Each case has a stack of its own, under a policy with its limits and feature.
const refusals = {
  "a missing field": {
    input: { message: null },
    error: ["invalid-argument", { reason: "invalid_input", field: "message" }],
  },
  "a long field": {
    input: { message: "😀".repeat(501) },
    error: ["invalid-argument", { reason: "too_long", field: "message", limit: 500, actual: 501 }],
  },
  "a large body": {
    input: { message: "a".repeat(300_000) },
    error: ["invalid-argument", { reason: "too_long", field: "body", limit: 262_144, actual: 300_023 }],
  },
  "nobody signed in": {
    before: ({ app }) => signOut(app.auth),
    error: ["unauthenticated", { reason: "unauthenticated" }],
  },
  "an anonymous account": {
    before: ({ app }) => signInAnonymously(app.auth),
    error: ["unauthenticated", { reason: "unauthenticated" }],
  },
  "a feature outside the policy": {
    name: "extract",
    error: ["not-found", { reason: "not_served" }],
  },
  "a pause": {
    before: ({ command }) => command("pause", "studyAdvice"),
    error: ["unavailable", { reason: "paused" }],
  },
  "a requestId that is being answered": {
    async before({ ask, model }) {
      const turn = model.next();
      ask({ requestId: "one" }).catch(() => {}); // left open until the stack stops
      await turn;
    },
    input: { requestId: "one" },
    error: ["aborted", { reason: "in_progress", retryAfterSeconds: seconds(5, 5) }],
  },
  "a requestId with another input": {
    before: ({ ask }) => ask({ requestId: "one", message: "Something else" }),
    input: { requestId: "one" },
    error: ["already-exists", { reason: "request_id_reused" }],
  },
  "the user's cap": {
    feature: { per_day: 1 },
    before: useOne,
    error: ["resource-exhausted", { reason: "user_cap", limit: 1, retryAfterSeconds: untilMidnight }],
  },
  "a cap of 0": {
    feature: { per_day: 0 },
    error: ["resource-exhausted", { reason: "user_cap", limit: 0 }],
  },
  "a new account's cap": {
    limits: { new_account: { age: "1h", per_day: 1 } },
    before: useOne,
    error: ["resource-exhausted", { reason: "new_account", limit: 1, retryAfterSeconds: seconds(3000, 3600) }],
  },
  "a burst": {
    limits: { burst: { calls: 1, window: "30m" } },
    before: useOne,
    error: ["resource-exhausted", { reason: "burst", limit: 1, retryAfterSeconds: seconds(1200, 1800) }],
  },
  "the global cap": {
    limits: { global_per_day: 1 },
    before: useOne,
    error: ["resource-exhausted", { reason: "global_cap", limit: 1, retryAfterSeconds: untilMidnight }],
  },
  "a spent budget": {
    limits: { budget: { usd_per_day: 0.01 } },
    async before({ ask, model }) {
      model.next().then((turn) => turn.say("At length.").finish("STOP", 4000)); // $0.01 of output
      await ask();
    },
    error: ["resource-exhausted", { reason: "budget", retryAfterSeconds: untilMidnight }],
  },
};

const failures = {
  "a content filter, in mid-answer": {
    before: modelWill((turn) => turn.say("Well, ").finish("SAFETY")),
    error: ["failed-precondition", { reason: "blocked" }],
  },
  "the provider's error": {
    before: modelWill((turn) => turn.fail(500, "INTERNAL")),
    error: ["unavailable", { reason: "provider_failed" }],
  },
  "the provider's rate limit": {
    before: modelWill((turn) => turn.busy(600)),
    error: ["unavailable", { reason: "provider_busy", retryAfterSeconds: seconds(300, 600) }],
  },
  "the provider's empty balance": {
    before: modelWill((turn) => turn.fail(402, "RESOURCE_EXHAUSTED")),
    error: ["unavailable", { reason: "provider_unfunded" }],
  },
  "an empty answer": {
    before: modelWill((turn) => turn.finish()),
    error: ["unavailable", { reason: "bad_answer" }],
  },
  "a model that does not finish": {
    feature: { timeout: "1s" },
    before: modelWill((turn) => turn.say("Well, ")),
    error: ["deadline-exceeded", { reason: "timeout" }],
  },
};

for (const backend of backends) {
  for (const [mode, call] of Object.entries(modes)) {
    describe(`${backend.name}, ${mode}`, () => {
      for (const [title, c] of Object.entries({ ...refusals, ...failures })) {
        test(`${title} is ${c.error[1].reason}`, async (t) => {
          const stack = await backend.start(t, await policy(t, c));
          const app = await signUp(t, stack);
          const ask = (input) => call(app, c.name ?? "studyAdvice", { message: "Help", ...input });
          await c.before?.({ ...stack, app, ask });
          const turns = stack.model.turns.length;

          await assertError(ask(c.input), ...c.error);
          if (title in refusals) assert.equal(stack.model.turns.length, turns, "the model is not called");
        });
      }
    });
  }
}
