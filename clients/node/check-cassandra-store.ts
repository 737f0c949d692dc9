// cassandra-store, which keeps Express sessions, with the old driver that it brings.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Client } from "cassandra-driver";
import type { SessionData, Store } from "express-session";
import { connect, contactPoints, emptyKeyspace, run, warnings, watch } from "./harness";

// The package ships no types.
const CassandraStore: new (options: object) => Required<Store> & { client: Client } = require("cassandra-store");

const keyspace = "clients_store";

function session(user: string, seconds: number): SessionData & { user: string } {
  return { user, cookie: { originalMaxAge: seconds * 1000, maxAge: seconds * 1000 } };
}

async function main(): Promise<void> {
  const admin = connect();
  await emptyKeyspace(admin, keyspace);
  await admin.execute(`CREATE TABLE ${keyspace}.sessions (sid text PRIMARY KEY, session text, expires timestamp)`);
  const pass = (seconds: number): Promise<unknown> =>
    process.env.CQL_CASSANDRA ? sleep(seconds * 1000) : admin.execute(`ADVANCE CLOCK ${seconds}s`);

  const store = new CassandraStore({ clientOptions: { contactPoints, keyspace } });
  watch(store.client);
  const get = promisify(store.get).bind(store);
  const set = promisify(store.set).bind(store);

  await set("a", session("ada", 3));
  await set("b", session("bob", 3));
  assert.deepEqual(await get("a"), session("ada", 3));

  await promisify(store.touch).call(store, "a", session("ada", 600));
  await pass(4);
  assert.equal(await get("b"), null);
  assert.deepEqual(await promisify(store.all).call(store), [session("ada", 600)]);

  await promisify(store.destroy).call(store, "a");
  assert.equal(await get("a"), null);

  await set("c", session("cy", 600));
  // The store names no data center, which its driver remarks on with any server.
  assert.deepEqual(warnings.filter((text) => !text.startsWith("No local Data Center was provided")), []);
  // Counting draws Cassandra's warning about an aggregate over every partition.
  assert.equal(await promisify(store.length).call(store), 1);
  await promisify(store.clear).call(store);
  assert.equal(await get("c"), null);

  await Promise.all([store.client.shutdown(), admin.shutdown()]);
}

run(main);
