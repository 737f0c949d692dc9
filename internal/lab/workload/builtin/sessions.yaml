description: Logins whose one-day TTL slides forward each time they are used.

schema: |
  CREATE TABLE sessions (id uuid PRIMARY KEY, user_id text, address text, data text)
  WITH default_time_to_live = 86400;

operations:
  # Log in.
  - rate: 8/s
    cql: INSERT INTO sessions (id, user_id, address, data) VALUES (?, ?, ?, ?)
    values:
      id: {next: session}
      user_id: {bytes: 12}
      address: {bytes: 14}
      data: {bytes: [40, 160]}

  # Most renewals come in the first hours.
  - rate: 8/s
    cql: EXPIRE FROM sessions USING TTL 1d WHERE id = ?
    values:
      id: {recent: session, within: 6h}

  # Some come days later, and may be too late.
  - rate: 8/s
    cql: EXPIRE FROM sessions USING TTL 1d WHERE id = ?
    values:
      id: {recent: session, within: 3d}

  - rate: 8/s
    cql: SELECT * FROM sessions WHERE id = ?
    values:
      id: {recent: session, within: 2d}

  # Log out.
  - rate: 1/s
    cql: DELETE FROM sessions WHERE id = ?
    values:
      id: {recent: session, within: 12h}
