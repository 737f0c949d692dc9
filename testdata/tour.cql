ECHO ON;
-- A cell's whole life: written with a TTL, expired, a tombstone, droppable, purged.
-- The store is on a test clock, so no step has to wait.

CREATE KEYSPACE mykeyspace WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE mykeyspace;

-- Tombstones get two hours of grace. Automatic compaction is off, so that each stage shows.
CREATE TABLE sessions (id text PRIMARY KEY, user_id text, email text, last_seen timestamp)
  WITH gc_grace_seconds = 7200
  AND compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': 'false'};

-- 1. WRITTEN. A TTL belongs to a cell, not to a row: user_id gets an hour, email half of one.
INSERT INTO sessions (id, user_id) VALUES ('abc123', 'user456') USING TTL 3600;
UPDATE sessions USING TTL 1800 SET email = 'a@x.com' WHERE id = 'abc123';
SELECT id, user_id, TTL(user_id), email, TTL(email) FROM sessions;
NODETOOL cfstats --counts mykeyspace.sessions;

-- 2. EXPIRED. Half an hour later email is null, and counts as a tombstone. The row lives on.
ADVANCE CLOCK 30m;
SELECT id, user_id, TTL(user_id), email, TTL(email) FROM sessions;
NODETOOL cfstats --counts mykeyspace.sessions;

-- After another half hour user_id has expired too, and with it the row.
ADVANCE CLOCK 30m;
SELECT * FROM sessions;
NODETOOL cfstats --counts mykeyspace.sessions;

-- 3. A TOMBSTONE. Compaction erases both values, but keeps the tombstones through their grace,
-- so that a late write with an older timestamp stays hidden.
NODETOOL compact mykeyspace.sessions;
NODETOOL cfstats --counts mykeyspace.sessions;

-- 4. DROPPABLE. The grace has run out: the next compaction may purge both.
ADVANCE CLOCK 2h;
NODETOOL cfstats --counts mykeyspace.sessions;

-- 5. PURGED. Nothing is left, not even a file. This is cfstats in full.
NODETOOL compact mykeyspace.sessions;
NODETOOL cfstats mykeyspace.sessions;
