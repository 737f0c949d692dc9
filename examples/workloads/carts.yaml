description: Carts that are kept for a week, or a month for members.
schema: |
  CREATE TABLE carts (customer bigint, item int, note text, PRIMARY KEY (customer, item))
  WITH gc_grace_seconds = 3600;
operations:
  - rate: 20/s
    cql: INSERT INTO carts (customer, item, note) VALUES (?, ?, ?) USING TTL :ttl
    values:
      customer: &customer {zipf: 5_000_000, skew: 0.8}
      item: {between: [1, 20]}
      note: {bytes: [20, 200], nulls: 10%}
      ttl: {mix: {7d: 80, 30d: 20}}
  - rate: 10/s
    cql: SELECT * FROM carts WHERE customer = ?
    values:
      customer: *customer
