description: Tokens that are issued again and again, for anything from an hour to a week, and sometimes revoked.

schema: |
  CREATE TABLE tokens (device uuid PRIMARY KEY, secret blob, scopes text) WITH gc_grace_seconds = 0;

operations:
  - rate: 10/s
    cql: INSERT INTO tokens (device, secret, scopes) VALUES (?, ?, ?) USING TTL :ttl
    values:
      device: &device {uniform: 3_000_000}
      secret: {bytes: 128}
      scopes: {bytes: [10, 60]}
      ttl: {between: [3600, 604800]}

  - rate: 1/s
    cql: DELETE FROM tokens WHERE device = ?
    values:
      device: *device

  - rate: 5/s
    cql: SELECT * FROM tokens WHERE device = ?
    values:
      device: *device
