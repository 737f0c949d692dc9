description: Each feature that could bring chance, or the strategy, into an answer.
days: 0.2
scale: 1024
step: 5m

schema: |
  CREATE TABLE orders (
    shop int, id bigint, status text, placed timestamp, notes map<text, text>, PRIMARY KEY (shop, id)
  ) WITH gc_grace_seconds = 600;
  CREATE INDEX ON orders (status);
  CREATE EXPIRY finished ON orders (placed) AFTER 1h WHERE status = 'done';
  CREATE TABLE visits (shop int PRIMARY KEY, total counter);
  CREATE TABLE locks (name text PRIMARY KEY, owner uuid) WITH expiry_log = '1h';

operations:
  - rate: 30/s
    cql: INSERT INTO orders (shop, id, status, placed, notes) VALUES (?, ?, 'open', currentTimestamp(), ?) USING TTL 2h AND JITTER 30m
    values:
      id: {next: order}
      shop: &shop {same: id, modulo: 8}
      notes: {bytes: [4, 12], elements: 2, nulls: 20%}

  - rate: 10/s
    cql: UPDATE orders SET status = 'done' WHERE shop = ? AND id = ?
    values:
      id: {recent: order, within: 30m}
      shop: *shop

  - rate: 1/s
    cql: DELETE FROM orders WHERE shop = ? AND id < ?
    values:
      id: {recent: order, within: 5h}
      shop: *shop

  - rate: 1/s
    cql: SELECT id, TTL(placed), WRITETIME(status) FROM orders WHERE status = 'done'

  - rate: 5/s
    cql: UPDATE visits SET total = total + 1 WHERE shop = ?
    values:
      shop: {between: [0, 7]}

  - rate: 5/s
    cql: INSERT INTO locks (name, owner) VALUES (?, ?) IF NOT EXISTS USING TTL 10m
    values:
      name: {zipf: 20_000}
      owner: {next: owner}
