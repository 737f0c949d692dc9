// Apache's Node.js driver, as it comes.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { type Client, errors, types } from "cassandra-driver";
import { connect, emptyKeyspace, eventually, run, steps, warnings } from "./harness";

const keyspace = "clients_node";
const codes = types.responseErrorCodes;
const errorNames: Record<number, string> = {
  [codes.syntaxError]: "Syntax",
  [codes.invalid]: "Invalid",
  [codes.configError]: "Config",
  [codes.alreadyExists]: "AlreadyExists",
};
const kinds = {
  c_ascii: "plain",
  c_bigint: types.Long.fromString("-9007199254740993"),
  c_blob: Buffer.from([0, 255]),
  c_boolean: true,
  c_date: types.LocalDate.fromString("1969-07-20"),
  c_decimal: types.BigDecimal.fromString("-12.50"),
  c_double: 0.1,
  c_duration: types.Duration.fromString("1mo2d3ns"),
  c_float: 1.5,
  c_inet: types.InetAddress.fromString("2001:db8::1"),
  c_smallint: -300,
  c_text: "éphémère",
  c_time: types.LocalTime.fromString("01:02:03.000000004"),
  c_timestamp: new Date("2030-01-02T03:04:05.678Z"),
  c_timeuuid: types.TimeUuid.fromString("5b6962dc-bc6c-11ee-8d10-0242ac120002"),
  c_tinyint: -7,
  c_uuid: types.Uuid.fromString("0f8fad5b-d9cb-469f-a165-70867728950e"),
  c_varint: types.Integer.fromString("18446744073709551616"),
  c_list: [3, 1, 3],
  c_set: ["a", "b"],
  c_map: { x: [1, 2] },
  c_tuple: new types.Tuple(1, "one"),
  c_udt: { city: "Oslo", zip: 150 },
  c_vector: new types.Vector([0.5, -2], "float"),
};

async function checkSteps(client: Client): Promise<void> {
  for (const { cql, values, rows = [], error } of steps()) {
    const got = { cql, rows: [] as string[], error: undefined as string | undefined };
    try {
      const result = await client.execute(cql, values, { prepare: values !== undefined, fetchSize: 2 });
      for await (const row of result) got.rows.push(row.values().map(String).join("|"));
    } catch (refusal) {
      if (!(refusal instanceof errors.ResponseError && refusal.code in errorNames)) throw refusal;
      got.error = errorNames[refusal.code];
    }
    assert.deepEqual(got, { cql, rows, error });
  }
}

async function checkTypes(client: Client): Promise<void> {
  const names = Object.keys(kinds);
  const insert = `INSERT INTO kinds (k, ${names.join(", ")}) VALUES (2, :${names.join(", :")})`;
  await client.execute(insert, kinds, { prepare: true });
  for (const key of [1, 2]) {
    const row = (await client.execute("SELECT * FROM kinds WHERE k = :key", { key }, { prepare: true })).first();
    for (const [name, want] of Object.entries(kinds)) {
      assert.equal(JSON.stringify([name, row[name]]), JSON.stringify([name, want]));
    }
  }
}

async function checkBatch(client: Client): Promise<void> {
  const query = "INSERT INTO events (k, c, v) VALUES ('b', ?, ?)";
  await client.batch([{ query, params: [1, "first"] }, { query, params: [2, "kept"] }], { prepare: true });
  await client.execute(query, [2, undefined], { prepare: true });
  const { rows } = await client.execute("SELECT v FROM events WHERE k = :k", { k: "b" });
  assert.deepEqual(rows.map((row) => row.v), ["kept", "first"]);
}

async function checkMetadata(client: Client, other: Client): Promise<void> {
  const { metadata } = client;
  assert.deepEqual((await metadata.getTable(keyspace, "events")).clusteringOrder, ["DESC"]);
  assert.deepEqual((await metadata.getTable(keyspace, "tagged")).indexes.map((index) => index.target), ["tag"]);
  assert.deepEqual((await metadata.getUdt(keyspace, "place")).fields.map((field) => field.name), ["city", "zip"]);
  assert.equal(client.getReplicas(keyspace, Buffer.from("a")).length, 1);
  // The driver keeps a table's metadata until an event says that it changed.
  await other.execute(`ALTER TABLE ${keyspace}.events WITH comment = 'announced'`);
  await eventually("schema event", async () => (await metadata.getTable(keyspace, "events")).comment === "announced");
}

async function checkRestart(client: Client, restart: string): Promise<void> {
  const select = () => client.execute("SELECT owner FROM leases WHERE name = ?", ["lock"], { prepare: true });
  await select();
  await promisify(execFile)(restart);
  await eventually("reconnection", async () => {
    try {
      assert.equal((await select()).first().owner, "bob");
      return true;
    } catch (error) {
      if (error instanceof errors.NoHostAvailableError) return false;
      throw error;
    }
  });
}

async function main(): Promise<void> {
  const other = connect();
  await emptyKeyspace(other, keyspace);
  const client = connect(keyspace);
  await checkSteps(client);
  await checkTypes(client);
  await checkBatch(client);
  await checkMetadata(client, other);
  await other.shutdown();
  assert.deepEqual(warnings, []);
  if (process.env.CQL_RESTART) await checkRestart(client, process.env.CQL_RESTART);
  await client.shutdown();
}

run(main);
