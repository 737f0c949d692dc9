// What clients/run tells a client, and what the checks share.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type ClientOptions } from "cassandra-driver";

const { CQL_PORT, CQL_CA, CQL_USER = "", CQL_PASSWORD = "", CQL_STEPS = "" } = process.env;

export const contactPoints = [`127.0.0.1:${CQL_PORT}`];

/** Every warning and error that a watched client has logged. */
export const warnings: string[] = [];

/** A line of steps.txt. */
export interface Step {
  cql: string;
  values?: (string | number)[];
  rows?: string[];
  error?: string;
}

export function steps(): Step[] {
  return readFileSync(CQL_STEPS, "utf8").trim().split("\n").map((line) => JSON.parse(line));
}

export function watch(client: Client): Client {
  return client.on("log", (level: string, _source: string, message: string) => {
    if (level === "warning" || level === "error") warnings.push(message);
  });
}

export function connect(keyspace?: string): Client {
  const options: ClientOptions = { contactPoints, localDataCenter: "datacenter1", keyspace };
  if (CQL_CA) {
    options.sslOptions = { ca: readFileSync(CQL_CA), host: "127.0.0.1", rejectUnauthorized: true };
    options.credentials = { username: CQL_USER, password: CQL_PASSWORD };
  }
  return watch(new Client(options));
}

export async function emptyKeyspace(client: Client, name: string): Promise<void> {
  await client.execute(`DROP KEYSPACE IF EXISTS ${name}`);
  await client.execute(`CREATE KEYSPACE ${name} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`);
}

export async function eventually(what: string, holds: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 30_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`${what}: timed out`);
    await sleep(50);
  }
}

/** Exits when main ends, as the driver can leak a connection when it reconnects, or fails if it never does. */
export function run(main: () => Promise<void>): void {
  setTimeout(() => {
    throw new Error("timed out");
  }, 120_000);
  void main().then(() => process.exit(0));
}
