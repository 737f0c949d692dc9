description: Sensor readings with one seven-day TTL, of which one in twenty arrives late.

schema: |
  CREATE TABLE readings (
    sensor int, day date, at timestamp, reading double, detail text,
    PRIMARY KEY ((sensor, day), at)
  ) WITH CLUSTERING ORDER BY (at DESC) AND default_time_to_live = 604800 AND compaction = {
    'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'compaction_window_size': 6};

operations:
  - rate: 19/s
    cql: INSERT INTO readings (sensor, day, at, reading, detail) VALUES (?, ?, ?, ?, ?)
    values:
      sensor: &sensor {uniform: 20000}
      at: {ago: 0s}
      day: {same: at, round: 1d}
      reading: &reading {between: [0, 1000]}
      detail: &detail {bytes: 60}

  # A late reading carries the time at which it was taken.
  - rate: 1/s
    cql: |
      INSERT INTO readings (sensor, day, at, reading, detail) VALUES (?, ?, :at, ?, ?)
      USING TIMESTAMP :at
    values:
      sensor: *sensor
      at: {ago: [1h, 2d]}
      day: {same: at, round: 1d}
      reading: *reading
      detail: *detail

  - rate: 1/s
    cql: SELECT * FROM readings WHERE sensor = ? AND day = ? LIMIT 20
    values:
      sensor: *sensor
      day: {ago: [0s, 8d], round: 1d}
