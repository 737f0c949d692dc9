description: Orders with an index on their status, which a rule expires two days after they ship.

schema: |
  CREATE TABLE orders (id bigint PRIMARY KEY, status text, shipped timestamp, lines text)
  WITH gc_grace_seconds = 86400;
  CREATE INDEX ON orders (status);
  CREATE EXPIRY done ON orders (shipped) AFTER 2d;

operations:
  - rate: 4/s
    cql: INSERT INTO orders (id, status, lines) VALUES (?, 'open', ?)
    values:
      id: {next: order}
      lines: {bytes: [100, 500]}

  # A little slower, so that a backlog grows.
  - rate: 3.6/s
    from: 6h
    cql: UPDATE orders SET status = 'shipped', shipped = currentTimestamp() WHERE id = ?
    values:
      id: {oldest: order}

  - rate: 3/s
    cql: SELECT * FROM orders WHERE id = ?
    values:
      id: {recent: order, within: 4d}
