description: Two caches with skewed keys, one with TTLs of minutes to a day and one with TTLs of days.

# The mixes of TTLs are those of clusters 4 and 52 in Twitter's public cache
# statistics (twitter/cache-trace, CC BY).

schema: |
  CREATE TABLE cluster4 (key text PRIMARY KEY, value blob)
  WITH gc_grace_seconds = 0 AND compaction = {
    'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'compaction_window_size': 1};

  CREATE TABLE cluster52 (key text PRIMARY KEY, value blob)
  WITH gc_grace_seconds = 0 AND compaction = {
    'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'compaction_window_size': 12};

operations:
  - rate: 10/s
    cql: INSERT INTO cluster4 (key, value) VALUES (?, ?) USING TTL :ttl
    values:
      key: &key {zipf: 20_000_000, skew: 0.9}
      value: &value {bytes: [50, 250]}
      ttl: {mix: {60s: 39, 5m: 24, 10m: 12, 1h: 13, 4h: 9, 1d: 3}}

  - rate: 10/s
    cql: INSERT INTO cluster52 (key, value) VALUES (?, ?) USING TTL :ttl
    values:
      key: *key
      value: *value
      ttl: {mix: {12h: 7, 1d: 65, 14d: 27}}

  - rate: 10/s
    cql: SELECT value FROM cluster4 WHERE key = ?
    values:
      key: *key

  - rate: 10/s
    cql: SELECT value FROM cluster52 WHERE key = ?
    values:
      key: *key
