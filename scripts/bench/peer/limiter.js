// The npm rate limiter as an app would use it: the user's limit, then the global one.
// Reads a uid a line, and answers each with a line of JSON.
const readline = require("node:readline");
const admin = require("firebase-admin");
const { FirebaseFunctionsRateLimiter } = require("firebase-functions-rate-limiter");

const [projectId, userCap, globalCap] = process.argv.slice(2);
const db = admin.initializeApp({ projectId }).firestore();
const daily = (name, cap) =>
  FirebaseFunctionsRateLimiter.withFirestoreBackend({ name, maxCalls: Number(cap), periodSeconds: 86400 }, db);
const perUser = daily("users", userCap);
const everyone = daily("global", globalCap);
const say = (verdict) => console.log(JSON.stringify(verdict));

readline
  .createInterface({ input: process.stdin })
  .on("line", async (uid) => {
    try {
      const refused = (await perUser.isQuotaExceededOrRecordUsage(uid)) || (await everyone.isQuotaExceededOrRecordUsage());
      say({ uid, admitted: !refused });
    } catch (error) {
      say({ uid, error: String(error) });
    }
  })
  .on("close", () => process.exit(0));
say({});
