// A program that serves look-alikes of three functions through firebase-functions'
// own onCall. The handlers know only who may call and what an input holds: all of
// the protocol is the library's.
import { createRequire } from "node:module";

import { initializeApp } from "firebase-admin/app";
import { HttpsError, onCall } from "firebase-functions/https";

const express = createRequire(import.meta.resolve("firebase-functions"))("express");

const isText = (value) => typeof value === "string";

const feature = (accepts) =>
  onCall(({ auth, data }) => {
    if (!auth || auth.token.firebase.sign_in_provider === "anonymous") {
      throw new HttpsError("unauthenticated", "Sign in.");
    }
    if (!accepts(data ?? {})) throw new HttpsError("invalid-argument", "Bad input.");
    return { input: data };
  });

initializeApp({ projectId: process.env.GOOGLE_CLOUD_PROJECT });

const server = express()
  // In the cloud, the Functions Framework parses every body before onCall sees it.
  .use(express.json({ limit: "10mb" }), express.raw({ type: "*/*" }))
  .all("/quotaStatus", feature(() => true))
  .all("/readingCheck", feature(({ words }) => Array.isArray(words) && words.every(isText)))
  .all("/exampleSentences", feature(({ word, count = 3 }) => isText(word) && [1, 2, 3, 4, 5].includes(count)))
  .listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
