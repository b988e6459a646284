// Whom the functions take for a user, after each of the SDK's ways to sign in.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
  EmailAuthProvider,
  linkWithCredential,
  signInAnonymously,
  signInWithCustomToken,
  signInWithEmailAndPassword,
  signOut,
} from "firebase/auth";

import { administer, assertError, modes, openApp, password, signUp } from "./support/client.js";
import { backends, policy } from "./support/stack.js";

const advise = (app) => modes.plain(app, "studyAdvice", { message: "Help" });
const assertStranger = (app) => assertError(advise(app), "unauthenticated", { reason: "unauthenticated" });

for (const backend of backends) {
  test(backend.name, async (t) => {
    const config = await policy(t, {
      limits: { new_account: { age: "24h", per_day: 3 } },
      feature: { per_day: 10, paid_per_day: 50 },
    });
    const stack = await backend.start(t, config);

    await t.test("uses follow the account through a refresh, signing out and signing in", async (t) => {
      const app = await signUp(t, stack);
      const { email } = app.auth.currentUser;
      await app.auth.currentUser.getIdToken(true);
      assert.equal((await advise(app)).quota.remaining, 2);

      await signOut(app.auth);
      await assertStranger(app);

      await signInWithEmailAndPassword(app.auth, email, password);
      assert.equal((await advise(app)).quota.remaining, 1);
    });

    await t.test("an anonymous account is let in once it is linked", async (t) => {
      const app = openApp(t, stack);
      const { user } = await signInAnonymously(app.auth);
      await assertStranger(app);

      await linkWithCredential(user, EmailAuthProvider.credential("linked@example.com", password));
      assert.equal((await advise(app)).quota.limit, 3);
    });

    await t.test("an old account has the full cap", async (t) => {
      await administer(stack, "accounts:batchCreate", { users: [{ localId: "old", createdAt: "1600000000000" }] });
      const app = openApp(t, stack);
      await signInWithCustomToken(app.auth, JSON.stringify({ uid: "old" }));
      assert.equal((await advise(app)).quota.limit, 10);
    });

    await t.test("a paid account has the paid cap, with a token from before it paid", async (t) => {
      const app = await signUp(t, stack);
      await administer(stack, "accounts:update", { localId: app.auth.currentUser.uid, customAttributes: '{"paid":true}' });
      assert.equal((await advise(app)).quota.limit, 50);
    });

    await t.test("a disabled account is refused", async (t) => {
      const app = await signUp(t, stack);
      await administer(stack, "accounts:update", { localId: app.auth.currentUser.uid, disableUser: true });
      await assertStranger(app);
    });

    await t.test("a deleted account is refused", async (t) => {
      const app = await signUp(t, stack);
      await administer(stack, "accounts:delete", { localId: app.auth.currentUser.uid });
      await assertStranger(app);
    });
  });
}
