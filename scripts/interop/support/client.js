// An app that uses the Firebase JS SDK, and the owner's hand on its accounts.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

import { deleteApp, initializeApp } from "firebase/app";
import { connectAuthEmulator, createUserWithEmailAndPassword, getAuth } from "firebase/auth";
import { connectFunctionsEmulator, FunctionsError, getFunctions, httpsCallable } from "firebase/functions";

import { project } from "./process.js";

export const password = "correct horse";

/** Returns an app in which nobody has signed in. */
export function openApp(t, stack) {
  const app = initializeApp({ projectId: project, apiKey: "stand-in" }, randomUUID());
  t.after(() => deleteApp(app));
  const auth = getAuth(app);
  connectAuthEmulator(auth, `http://${stack.auth}`, { disableWarnings: true });
  const functions = getFunctions(app, "asia-northeast1");
  const { hostname, port } = new URL(`http://${stack.host}`);
  connectFunctionsEmulator(functions, hostname, Number(port));
  return { auth, functions };
}

/** Returns an app whose user has just signed up. */
export async function signUp(t, stack) {
  const app = openApp(t, stack);
  await createUserWithEmailAndPassword(app.auth, `${randomUUID()}@example.com`, password);
  return app;
}

/** Calls an admin route of Auth, such as accounts:update. */
export async function administer(stack, route, body) {
  const response = await fetch(`http://${stack.auth}/identitytoolkit.googleapis.com/v1/projects/${project}/${route}`, {
    method: "POST",
    headers: { Authorization: "Bearer owner", "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  assert.equal(response.status, 200, await response.text());
}

/** The SDK's two ways to call. Each returns the result; a stream also fills pieces. */
export const modes = {
  async plain(app, name, input) {
    return (await httpsCallable(app.functions, name)(input)).data;
  },
  async streaming(app, name, input, pieces = []) {
    const { stream, data } = await httpsCallable(app.functions, name).stream(input);
    const read = async () => {
      for await (const piece of stream) pieces.push(piece);
    };
    const [result, reading] = await Promise.allSettled([data, read()]);
    assert.equal(reading.reason, result.reason, "the stream and the result end alike");
    return data;
  },
};

/** Stands for a retryAfterSeconds from least to most. */
export const seconds = (least, most) => ({ least, most });

/** Asserts that a call ends in this code, with exactly these details. */
export async function assertError(call, code, { retryAfterSeconds: range, ...details }) {
  await assert.rejects(call, (error) => {
    assert.ok(error instanceof FunctionsError, error);
    const { retryAfterSeconds: wait, ...rest } = error.details ?? {};
    assert.deepEqual({ code: error.code, ...rest }, { code: `functions/${code}`, ...details });
    if (range) assert.ok(wait >= range.least && wait <= range.most, `retryAfterSeconds is ${wait}`);
    else assert.equal(wait, undefined);
    assert.match(error.message, /\. \[\d+\]$/, "the message is a sentence, not the SDK's fallback");
    return true;
  });
}
