description: Jobs that are read from the head of a queue and deleted, with a backlog each night.

schema: |
  CREATE TABLE jobs (queue int, id bigint, payload text, PRIMARY KEY (queue, id))
  WITH default_time_to_live = 345600 AND gc_grace_seconds = 86400;

operations:
  - rate: 10/s
    cql: INSERT INTO jobs (queue, id, payload) VALUES (?, ?, ?)
    values:
      id: {next: job}
      queue: {same: id, modulo: 16}
      payload: {bytes: [100, 300]}

  # Workers run for 16 hours a day, and just catch up.
  - rate: 16/s
    every: 1d
    for: 16h
    cql: DELETE FROM jobs WHERE queue = ? AND id = ?
    values:
      id: {oldest: job}
      queue: {same: id, modulo: 16}

  - rate: 2/s
    cql: SELECT * FROM jobs WHERE queue = ? LIMIT 5
    values:
      queue: {between: [0, 15]}
