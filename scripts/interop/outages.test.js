// What the Firebase JS SDK shows when Firestore or Auth is down. Every call waits
// out a deadline, so they all run at once.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { assertError, modes, signUp } from "./support/client.js";
import { backends, policy, startServe } from "./support/stack.js";

const outages = {
  cannot_count: (stack) => stack.stopStore(),
  auth_unavailable: (_, auth) => auth.stop(),
};

describe("an outage", { concurrency: true }, () => {
  for (const backend of backends) {
    for (const [reason, begin] of Object.entries(outages)) {
      test(`is ${reason} with ${backend.name}`, async (t) => {
        const auth = await backend.startAuth(t);
        const stack = await startServe(t, await policy(t), auth.host);
        const app = await signUp(t, stack);
        await begin(stack, auth);

        const calls = Object.values(modes).flatMap((call) => [
          call(app, "studyAdvice", { message: "Help" }),
          call(app, "quotaStatus"),
        ]);
        await Promise.all(calls.map((call) => assertError(call, "unavailable", { reason })));
        assert.equal(stack.model.turns.length, 0);
      });
    }
  }
});
