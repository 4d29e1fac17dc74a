// Signs an attestation, logs it, checks the receipt and prints it, with Node's standard library alone.
// It checks the path and the log's signature; `evidence verify` also checks the witnesses.
//
//     node submit.mjs POLICY KEY ATTESTATION > receipt.json
import assert from "node:assert/strict";
import { createHash, createPrivateKey, createPublicKey, sign, verify } from "node:crypto";
import { readFileSync } from "node:fs";

/** @type {(...parts: (string | Buffer)[]) => Buffer} */
const join = (...parts) => Buffer.concat(parts.map((p) => (typeof p === "string" ? Buffer.from(p) : p)));
/** @type {(...parts: (string | Buffer)[]) => Buffer} */
const sha256 = (...parts) => createHash("sha256").update(join(...parts)).digest();
/** Splits NAME+ID+KEY, and drops the key's algorithm byte. @type {(text: string) => [string, string, Buffer]} */
const parseKey = (text) => {
  const [name, id, ...key] = text.trim().replace("PRIVATE+KEY+", "").split("+");
  return [name, id, Buffer.from(key.join("+"), "base64").subarray(1)];
};

const [policy, keyFile, attestation] = process.argv.slice(2).map((path) => readFileSync(path, "utf8"));
const [, logVkey, url] = policy.match(/^log\s+(\S+)\s+(\S+)/m) ?? assert.fail("the policy gives no log URL");
const [issuer, keyID, seed] = parseKey(keyFile);
const pkcs8 = join(Buffer.from("302e020100300506032b657004220420", "hex"), seed);
const key = createPrivateKey({ key: pkcs8, format: "der", type: "pkcs8" });

// Sign a DSSE envelope and post it.
const payloadType = "application/vnd.evidencelog.attestation.v1+json";
const payload = Buffer.from(JSON.stringify({ ...JSON.parse(attestation), issuer }));
const sig = sign(null, join(`DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} `, payload), key).toString("base64");
const body = JSON.stringify({ payloadType, payload: payload.toString("base64"), signatures: [{ sig }] });
const reply = await fetch(`${url.replace(/\/$/, "")}/v1/entries`, { method: "POST", body, redirect: "error" });
if (!reply.ok) assert.fail(await reply.text());
const receipt = /** @type {{index: number, path: string[], checkpoint: string}} */ (await reply.json());

// The log signed the checkpoint.
const [origin, logID, logKey] = parseKey(logVkey);
const [text, signatures] = receipt.checkpoint.split(/(?<=\n)\n/);
const [signedOrigin, size, root] = text.split("\n");
const logSig = Buffer.from(signatures.split("\n").find((l) => l.startsWith(`— ${origin} `))?.split(" ")[2] ?? "", "base64");
const logPublic = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: logKey.toString("base64url") }, format: "jwk" });
assert(signedOrigin === origin && logSig.toString("hex", 0, 4) === logID, "the checkpoint is another log's");
assert(verify(null, join(text), logPublic, logSig.subarray(4)), "the log's signature is bad");

// The path leads from our own leaf to the checkpoint's root (RFC 9162, section 2.1.3.2).
const publicKey = createPublicKey(key).export({ format: "der", type: "spki" }).subarray(-32);
let hash = sha256(`\0evidencelog/v1\n${payloadType}\n${issuer}+${keyID}+${join("\x01", publicKey).toString("base64")}\n${sig}\n`, payload);
const path = receipt.path.map((hex) => Buffer.from(hex, "hex"));
for (let node = BigInt(receipt.index), last = BigInt(size) - 1n; last > 0n; node >>= 1n, last >>= 1n) {
  if (node & 1n) hash = sha256("\x01", path.shift() ?? "", hash);
  else if (node < last) hash = sha256("\x01", hash, path.shift() ?? "");
}
assert(receipt.index >= 0 && receipt.index < Number(size) && !path.length && hash.toString("base64") === root, "the leaf is not in the tree");
console.log(JSON.stringify(receipt));
