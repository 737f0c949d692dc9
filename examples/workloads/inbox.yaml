description: Notifications that last three days, of which some are dismissed and some pinned for good.

schema: |
  CREATE TABLE inbox (user bigint, id bigint, body text, PRIMARY KEY (user, id))
  WITH CLUSTERING ORDER BY (id DESC) AND default_time_to_live = 259200 AND gc_grace_seconds = 3600;

operations:
  - rate: 12/s
    cql: INSERT INTO inbox (user, id, body) VALUES (?, ?, ?)
    values:
      id: {next: notification}
      user: &user {same: id, modulo: 997}
      body: {bytes: [80, 240]}

  - rate: 4/s
    cql: DELETE FROM inbox WHERE user = ? AND id = ?
    values:
      id: {recent: notification, within: 2d}
      user: *user

  - rate: 20/m
    cql: PERSIST FROM inbox WHERE user = ? AND id = ?
    values:
      id: {recent: notification, within: 1d}
      user: *user

  - rate: 1/s
    cql: SELECT * FROM inbox WHERE user = ? LIMIT 10
    values:
      user: {between: [0, 996]}
