-- All that the store holds. It names its columns where a later version may add some.
SELECT * FROM plain.typed;
SELECT * FROM plain.ascending;
SELECT * FROM plain.descending;
SELECT * FROM plain.wide;
SELECT * FROM plain.hits;
SELECT count(*) FROM plain.ascending WHERE k = 1 AND j = 'j' AND (
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) = (
  'a', -9223372036854775808, 0x00ff00, false, '1969-12-31', -1.50, -0.25, -1.5, '10.0.0.1', -1, -32768, '',
  '00:00:00.000000001', '1960-01-01 00:00:00+0000', 50554d6e-29bb-11e5-b345-feff819cdc9f, -128,
  00000000-0000-4000-8000-000000000001, -123456789012345678901234567890, [1, 2], {'a', 'b'}, {1: 'a'}, (1, null),
  {x: 1, y: 2}, [1.5, -2]);
SELECT count(*) FROM plain.descending WHERE k = 1 AND j = 'j' AND (
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) = (
  'a', -9223372036854775808, 0x00ff00, false, '1969-12-31', -1.50, -0.25, -1.5, '10.0.0.1', -1, -32768, '',
  '00:00:00.000000001', '1960-01-01 00:00:00+0000', 50554d6e-29bb-11e5-b345-feff819cdc9f, -128,
  00000000-0000-4000-8000-000000000001, -123456789012345678901234567890, [1, 2], {'a', 'b'}, {1: 'a'}, (1, null),
  {x: 1, y: 2}, [1.5, -2]);
SELECT count(*) FROM plain.ascending WHERE k = 1 AND j = 'j' AND (
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) = (
  'z', 7, 0xff, true, '2030-06-01', 1e40, 1e300, 3.25, '::1', 2147483647, 5, 'żółć 🦟', '23:59:59',
  '2100-01-01 00:00:00.001+0000', 00000000-29bc-11e5-8080-808080808080, 1, ffffffff-ffff-4fff-bfff-ffffffffffff,
  255, [], {'c'}, {2: 'b', 3: ''}, (2, 'b'), {x: 3}, [0, 1]);
SELECT count(*) FROM plain.descending WHERE k = 1 AND j = 'j' AND (
  a_ascii, a_bigint, a_blob, a_boolean, a_date, a_decimal, a_double, a_float, a_inet, a_int, a_smallint, a_text,
  a_time, a_timestamp, a_timeuuid, a_tinyint, a_uuid, a_varint, a_list, a_set, a_map, a_tuple, a_point, a_vector) = (
  'z', 7, 0xff, true, '2030-06-01', 1e40, 1e300, 3.25, '::1', 2147483647, 5, 'żółć 🦟', '23:59:59',
  '2100-01-01 00:00:00.001+0000', 00000000-29bc-11e5-8080-808080808080, 1, ffffffff-ffff-4fff-bfff-ffffffffffff,
  255, [], {'c'}, {2: 'b', 3: ''}, (2, 'b'), {x: 3}, [0, 1]);
SELECT c, WRITETIME(v), EXPIRY(v), PTTL(e), PTTL(l), WRITETIME(m) FROM plain.wide WHERE p = 1 ORDER BY c DESC;
SELECT k, v, WRITETIME(v), TTL(v) FROM app.tiered WHERE k IN (1, 2);
SELECT k, v, WRITETIME(v), TTL(v) FROM app.leveled WHERE k IN (1, 2);
SELECT k, v, WRITETIME(v), TTL(v) FROM app.windowed WHERE k IN (1, 2);
SELECT k, v, WRITETIME(v), TTL(v) FROM app.unified WHERE k IN (1, 2);
SELECT k, v, WRITETIME(v), TTL(v) FROM app.expiring WHERE k IN (1, 2);
SELECT k, v, WRITETIME(v), TTL(v) FROM app.manual WHERE k IN (1, 2);
SELECT k, v, WRITETIME(v), TTL(v) FROM app.secrets WHERE k IN (1, 2);
SELECT k, v, WRITETIME(v), TTL(v) FROM app.emptied WHERE k IN (1, 2);
SELECT p, count(*), min(c), max(c), max(v), max(TTL(v)) FROM app.blocks GROUP BY p;
SELECT * FROM app.indexed;
SELECT p, c FROM app.indexed WHERE v = 'ann';
SELECT p, c FROM app.indexed WHERE v = 'bob';
SELECT p, c FROM app.indexed WHERE c > 1;
SELECT p, c FROM app.indexed WHERE s = 7;
SELECT p, c FROM app.indexed WHERE m CONTAINS KEY 'a';
SELECT p, c FROM app.indexed WHERE m CONTAINS 3;
SELECT p, c FROM app.indexed WHERE m['b'] = 2;
SELECT p, c FROM app.indexed WHERE f = [1, 2];
SELECT * FROM app.jobs;
DESCRIBE EXPIRIES;
SELECT sequence, expired_at, cause, key, columns FROM system_mayfly.expiry_log WHERE keyspace_name = 'app' AND table_name = 'jobs';
LIST ROLES;
LIST ALL PERMISSIONS;
SELECT now, test_clock FROM system_mayfly.clock;
SELECT host_id FROM system.local;
SELECT keyspace_name, durable_writes, replication FROM system_schema.keyspaces WHERE keyspace_name IN ('app', 'plain');
SELECT table_name, comment, compaction, compression, default_time_to_live, gc_grace_seconds FROM system_schema.tables
  WHERE keyspace_name IN ('app', 'plain');
SELECT table_name, column_name, kind, position, clustering_order, type FROM system_schema.columns WHERE keyspace_name IN ('app', 'plain');
SELECT table_name, column_name, dropped_time, type FROM system_schema.dropped_columns WHERE keyspace_name = 'plain';
SELECT index_name, kind, options FROM system_schema.indexes WHERE keyspace_name = 'app';
SELECT type_name, field_names, field_types FROM system_schema.types WHERE keyspace_name = 'plain';
