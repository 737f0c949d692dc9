-- Every feature that leaves a trace on disk. What follows the last flush is only in the commit log.
CREATE KEYSPACE plain WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE KEYSPACE app WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1} AND durable_writes = false;
USE plain;
CREATE TYPE point (x int, y int);

-- Each type as a value, and as a key in both orders.
CREATE TABLE typed (k int PRIMARY KEY, a_duration duration,
  a_ascii ascii, a_bigint bigint, a_blob blob, a_boolean boolean, a_date date, a_decimal decimal,
  a_double double, a_float float, a_inet inet, a_int int, a_smallint smallint, a_text text, a_time time,
  a_timestamp timestamp, a_timeuuid timeuuid, a_tinyint tinyint, a_uuid uuid, a_varint varint,
  a_list frozen<list<int>>, a_set frozen<set<text>>, a_map frozen<map<int, text>>, a_tuple tuple<int, text>,
  a_point frozen<point>, a_vector vector<float, 2>);
CREATE TABLE ascending (k int, j text,
  a_ascii ascii, a_bigint bigint, a_blob blob, a_boolean boolean, a_date date, a_decimal decimal,
  a_double double, a_float float, a_inet inet, a_int int, a_smallint smallint, a_text text, a_time time,
  a_timestamp timestamp, a_timeuuid timeuuid, a_tinyint tinyint, a_uuid uuid, a_varint varint,
  a_list frozen<list<int>>, a_set frozen<set<text>>, a_map frozen<map<int, text>>, a_tuple tuple<int, text>,
  a_point frozen<point>, a_vector vector<float, 2>,
  PRIMARY KEY ((k, j),
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector));
CREATE TABLE descending (k int, j text,
  a_ascii ascii, a_bigint bigint, a_blob blob, a_boolean boolean, a_date date, a_decimal decimal,
  a_double double, a_float float, a_inet inet, a_int int, a_smallint smallint, a_text text, a_time time,
  a_timestamp timestamp, a_timeuuid timeuuid, a_tinyint tinyint, a_uuid uuid, a_varint varint,
  a_list frozen<list<int>>, a_set frozen<set<text>>, a_map frozen<map<int, text>>, a_tuple tuple<int, text>,
  a_point frozen<point>, a_vector vector<float, 2>,
  PRIMARY KEY ((k, j),
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector)) WITH CLUSTERING ORDER BY (
  a_ascii DESC, a_bigint DESC, a_blob DESC, a_boolean DESC, a_date DESC, a_decimal DESC, a_double DESC,
  a_float DESC, a_inet DESC, a_int DESC, a_smallint DESC, a_text DESC, a_time DESC, a_timestamp DESC,
  a_timeuuid DESC, a_tinyint DESC, a_uuid DESC, a_varint DESC, a_list DESC, a_set DESC, a_map DESC, a_tuple DESC,
  a_point DESC, a_vector DESC);
INSERT INTO plain.typed (k, a_duration,
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) VALUES (1, 1y2mo3d4h5ns,
  'a', -9223372036854775808, 0x00ff00, false, '1969-12-31', -1.50, -0.25, -1.5, '10.0.0.1', -1, -32768, '',
  '00:00:00.000000001', '1960-01-01 00:00:00+0000', 50554d6e-29bb-11e5-b345-feff819cdc9f, -128,
  00000000-0000-4000-8000-000000000001, -123456789012345678901234567890, [1, 2], {'a', 'b'}, {1: 'a'}, (1, null),
  {x: 1, y: 2}, [1.5, -2]);
INSERT INTO plain.ascending (k, j,
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) VALUES (1, 'j',
  'a', -9223372036854775808, 0x00ff00, false, '1969-12-31', -1.50, -0.25, -1.5, '10.0.0.1', -1, -32768, '',
  '00:00:00.000000001', '1960-01-01 00:00:00+0000', 50554d6e-29bb-11e5-b345-feff819cdc9f, -128,
  00000000-0000-4000-8000-000000000001, -123456789012345678901234567890, [1, 2], {'a', 'b'}, {1: 'a'}, (1, null),
  {x: 1, y: 2}, [1.5, -2]);
INSERT INTO plain.descending (k, j,
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) VALUES (1, 'j',
  'a', -9223372036854775808, 0x00ff00, false, '1969-12-31', -1.50, -0.25, -1.5, '10.0.0.1', -1, -32768, '',
  '00:00:00.000000001', '1960-01-01 00:00:00+0000', 50554d6e-29bb-11e5-b345-feff819cdc9f, -128,
  00000000-0000-4000-8000-000000000001, -123456789012345678901234567890, [1, 2], {'a', 'b'}, {1: 'a'}, (1, null),
  {x: 1, y: 2}, [1.5, -2]);

CREATE TABLE wide (p int, c decimal, s text static, tags set<text> static, v text, gone text, l list<int>, e set<int>,
  m map<text, frozen<list<int>>>, at point, PRIMARY KEY (p, c)) WITH comment = 'all kinds of cell';
CREATE TABLE hits (k text, c int, n counter, total counter static, PRIMARY KEY (k, c));
INSERT INTO wide (p, c, s, tags, v, gone, l, e, m, at) VALUES (1, 1.00, 'static', {'x'}, 'one', 'dropped', [3, 1], {1, 2}, {'a': [1]}, {x: 1, y: 2});
INSERT INTO wide (p, c, v, e) VALUES (1, 2, 'an hour', {5}) USING TTL 1h;
INSERT INTO wide (p, c, v) VALUES (1, 3, 'expired') USING TTL 1500ms;
INSERT INTO wide (p, c, v) VALUES (1, 4, 'a year') USING EXPIRY '2031-01-01 00:00:00+0000' AND TIMESTAMP 42;
INSERT INTO wide (p, c, v, e) VALUES (1, 5, 'row 5', {5});
INSERT INTO wide (p, c, v, e) VALUES (1, 6, 'row 6', {6});
INSERT INTO wide (p, c, v, e) VALUES (1, 7, 'row 7', {7});
INSERT INTO wide (p, c, v, e) VALUES (1, 8, 'row 8', {8});
INSERT INTO wide (p, c, v, e) VALUES (1, 9, 'row 9', {9});
INSERT INTO wide (p, c, v, e) VALUES (1, 10, 'row 10', {10});
INSERT INTO wide (p, c, v, e) VALUES (2, 1, 'row 1', {1});
INSERT INTO wide (p, c, v, e) VALUES (2, 2, 'row 2', {2});
INSERT INTO wide (p, c, v, e) VALUES (3, 1, 'row 1', {1});
UPDATE hits SET n = n + 5, total = total + 1 WHERE k = 'a' AND c = 1;
UPDATE hits SET n = n + 9 WHERE k = 'a' AND c = 2;

-- Each strategy and each compressor.
USE app;
CREATE TABLE tiered (k int PRIMARY KEY, v text) WITH compression = {'class': 'LZ4Compressor'}
  AND compaction = {'class': 'SizeTieredCompactionStrategy'};
INSERT INTO tiered (k, v) VALUES (1, 'abababababababababababababababababababababababababababababababababababababababab');
CREATE TABLE leveled (k int PRIMARY KEY, v text) WITH compression = {'class': 'SnappyCompressor'}
  AND compaction = {'class': 'LeveledCompactionStrategy', 'sstable_size_in_mb': 1};
INSERT INTO leveled (k, v) VALUES (1, 'abababababababababababababababababababababababababababababababababababababababab');
CREATE TABLE windowed (k int PRIMARY KEY, v text) WITH compression = {'class': 'ZstdCompressor', 'compression_level': 3}
  AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'compaction_window_size': 1};
INSERT INTO windowed (k, v) VALUES (1, 'abababababababababababababababababababababababababababababababababababababababab');
CREATE TABLE unified (k int PRIMARY KEY, v text) WITH compression = {'class': 'DeflateCompressor'}
  AND compaction = {'class': 'UnifiedCompactionStrategy', 'scaling_parameters': 'L4'};
INSERT INTO unified (k, v) VALUES (1, 'abababababababababababababababababababababababababababababababababababababababab');
CREATE TABLE expiring (k int PRIMARY KEY, v text) WITH compression = {'enabled': 'false'}
  AND compaction = {'class': 'ExpiryCompactionStrategy'};
INSERT INTO expiring (k, v) VALUES (1, 'abababababababababababababababababababababababababababababababababababababababab');
CREATE TABLE manual (k int PRIMARY KEY, v text) WITH compression = {'class': 'NoopCompressor'}
  AND compaction = {'class': 'ExpiryCompactionStrategy', 'enabled': 'false'};
INSERT INTO manual (k, v) VALUES (1, 'abababababababababababababababababababababababababababababababababababababababab');

-- Several data blocks in one file.
CREATE TABLE blocks (p int, c int, v text, PRIMARY KEY (p, c)) WITH gc_grace_seconds = 0 AND default_time_to_live = 86400;
UPDATE blocks USING TTL 1m SET v = '01234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789'
  WHERE p = 1 AND c IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24);
UPDATE blocks SET v = '01234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789'
  WHERE p = 2 AND c IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24);
UPDATE blocks USING TTL 1h SET v = '01234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789'
  WHERE p = 3 AND c IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24);

CREATE TABLE secrets (k int PRIMARY KEY, v text) WITH purge_within = '10m';
INSERT INTO secrets (k, v) VALUES (1, 'kept');
INSERT INTO secrets (k, v) VALUES (2, 'erased') USING TTL 1h;

CREATE TABLE indexed (p int, c int, v text, s int static, m map<text, int>, f frozen<list<int>>, PRIMARY KEY (p, c));
CREATE INDEX by_v ON indexed (v) USING 'sai' WITH OPTIONS = {'case_sensitive': 'false'};
CREATE INDEX by_c ON indexed (c) USING 'sai';
CREATE INDEX by_s ON indexed (s);
CREATE INDEX by_key ON indexed (KEYS(m));
CREATE INDEX by_value ON indexed (VALUES(m));
CREATE INDEX by_entry ON indexed (ENTRIES(m));
CREATE INDEX by_whole ON indexed (FULL(f));
INSERT INTO indexed (p, c, v, s, m, f) VALUES (1, 1, 'Ann', 7, {'a': 1, 'b': 2}, [1, 2]);
INSERT INTO indexed (p, c, v, s, m, f) VALUES (2, 2, 'ANN', 7, {'a': 1}, [1, 2]) USING TTL 1h;
INSERT INTO indexed (p, c, v, m) VALUES (3, 3, 'ann', {'a': 1});

CREATE TABLE jobs (k int PRIMARY KEY, at timestamp, days set<date>, status text) WITH expiry_log = '30d';
INSERT INTO jobs (k, at, status) VALUES (1, '2030-01-01 00:00:00+0000', 'done');
CREATE EXPIRY finished ON jobs (at) AFTER 1m WHERE status IN ('done', 'failed');
CREATE EXPIRY daily ON jobs (days) AFTER 0;
CREATE EXPIRY abandoned ON jobs (at) AFTER 30s WHERE status = 'new';
INSERT INTO jobs (k, at, status) VALUES (2, '2030-01-01 00:30:00+0000', 'failed');
INSERT INTO jobs (k, at, status) VALUES (3, '2030-01-01 00:00:00+0000', 'new');
INSERT INTO jobs (k, at, status) VALUES (4, '2030-01-01 00:10:00+0000', 'new');
INSERT INTO jobs (k, days) VALUES (5, {'2030-01-01', '2030-02-01'});
INSERT INTO jobs (k, status) VALUES (6, 'by its ttl') USING TTL 10;
INSERT INTO jobs (k, status) VALUES (7, 'by a later ttl') USING TTL 50m;

CREATE TABLE lost (k int PRIMARY KEY, v text);
CREATE TABLE emptied (k int PRIMARY KEY, v text);
INSERT INTO lost (k, v) VALUES (1, 'dropped with its table');
INSERT INTO emptied (k, v) VALUES (1, 'truncated');

CREATE ROLE admin WITH LOGIN = true AND SUPERUSER = true AND PASSWORD = 'first password';
CREATE ROLE readers;
CREATE ROLE ann WITH LOGIN = true AND PASSWORD = 'second password';
GRANT SELECT ON KEYSPACE plain TO readers;
GRANT MODIFY ON TABLE app.jobs TO ann;
GRANT AUTHORIZE ON ROLE readers TO ann;
GRANT readers TO ann;

NODETOOL flush;
NODETOOL snapshot -t kept app.indexed app.jobs;
NODETOOL snapshot -t brief --ttl 1h app.tiered;
ADVANCE CLOCK 2m;
DROP TABLE lost;
TRUNCATE emptied;
PAUSE EXPIRY daily;
PAUSE EXPIRY finished;
RESUME EXPIRY finished;
ALTER EXPIRY finished AFTER 10m;
DROP EXPIRY abandoned;
NODETOOL compact app.leveled;
NODETOOL compact app.jobs;
NODETOOL disableautocompaction plain.wide;
NODETOOL setcompactionthroughput 48;
NODETOOL setcompactionwindow 00:00-05:00;

-- Deletions, in other files than what they hide.
USE plain;
ALTER TABLE wide DROP gone;
ALTER TABLE wide ADD gone text;
ALTER TYPE point ADD z int;
DELETE FROM wide WHERE p = 1 AND c > 4 AND c <= 6;
DELETE FROM wide WHERE p = 1 AND c = 7;
DELETE v, e FROM wide WHERE p = 1 AND c = 8;
DELETE FROM wide WHERE p = 2;
UPDATE wide SET e = e - {1}, l = [0] + l, at.z = 3 WHERE p = 1 AND c = 1;
DELETE n FROM hits WHERE k = 'a' AND c = 2;
NODETOOL flush;

INSERT INTO plain.typed (k, a_duration,
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) VALUES (2, -1ms,
  'z', 7, 0xff, true, '2030-06-01', 1e40, 1e300, 3.25, '::1', 2147483647, 5, 'żółć 🦟', '23:59:59',
  '2100-01-01 00:00:00.001+0000', 00000000-29bc-11e5-8080-808080808080, 1, ffffffff-ffff-4fff-bfff-ffffffffffff,
  255, [], {'c'}, {2: 'b', 3: ''}, (2, 'b'), {x: 3}, [0, 1]);
INSERT INTO plain.ascending (k, j,
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) VALUES (1, 'j',
  'z', 7, 0xff, true, '2030-06-01', 1e40, 1e300, 3.25, '::1', 2147483647, 5, 'żółć 🦟', '23:59:59',
  '2100-01-01 00:00:00.001+0000', 00000000-29bc-11e5-8080-808080808080, 1, ffffffff-ffff-4fff-bfff-ffffffffffff,
  255, [], {'c'}, {2: 'b', 3: ''}, (2, 'b'), {x: 3}, [0, 1]);
INSERT INTO plain.descending (k, j,
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) VALUES (1, 'j',
  'z', 7, 0xff, true, '2030-06-01', 1e40, 1e300, 3.25, '::1', 2147483647, 5, 'żółć 🦟', '23:59:59',
  '2100-01-01 00:00:00.001+0000', 00000000-29bc-11e5-8080-808080808080, 1, ffffffff-ffff-4fff-bfff-ffffffffffff,
  255, [], {'c'}, {2: 'b', 3: ''}, (2, 'b'), {x: 3}, [0, 1]);
BEGIN BATCH
  DELETE FROM wide WHERE p = 1 AND c >= 10;
  DELETE FROM wide WHERE p = 3;
  UPDATE wide USING TTL 1h SET m['b'] = [2, 3], l = l + [9], tags = tags + {'y'} WHERE p = 1 AND c = 1;
  UPDATE app.indexed SET v = 'Bob', m = {'c': 3} WHERE p = 3 AND c = 3;
  INSERT INTO app.emptied (k, v) VALUES (2, 'afterwards');
APPLY BATCH;
EXPIRE v FROM wide USING TTL 30m WHERE p = 1 AND c = 9;
PERSIST v FROM wide WHERE p = 1 AND c = 2;
UPDATE hits SET n = n - 2 WHERE k = 'a' AND c = 1;
INSERT INTO app.jobs (k, at, status) VALUES (8, '2030-01-01 00:45:00+0000', 'done') IF NOT EXISTS;
INSERT INTO app.jobs (k, days) VALUES (9, {'2029-01-01'});
