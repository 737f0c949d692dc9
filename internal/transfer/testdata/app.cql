-- Standard CQL, so that it can fill a Cassandra keyspace too.
CREATE TYPE place (street text, zip int, "Notes" frozen<list<text>>);
CREATE TABLE scalars (
    k int PRIMARY KEY, a ascii, b blob, bi bigint, bo boolean, d date, de decimal, "do" double, du duration, f float,
    i inet, n int, si smallint, t text, ti time, ts timestamp, tu timeuuid, ty tinyint, u uuid, v varint
) WITH comment = 'it''s
    AND compaction = not an option';
INSERT INTO scalars (k, a, b, bi, bo, d, de, "do", du, f, i, n, si, t, ti, ts, tu, ty, u, v) VALUES (
    1, 'a"\', 0xc328ff00, -9223372036854775808, true, '2030-01-02', 1.500, 1e-7, 1mo2d3ns, 0.1, '::1', -7, -32768, 'é
☃', '23:59:59.999999999', '1969-12-31 23:59:59.999Z', 50554d6e-29bb-11e5-b345-feff819cdc9f, -128,
    00000000-0000-4000-8000-000000000001, 123456789012345678901234567890) USING TIMESTAMP 1000;
INSERT INTO scalars (k, "do", f, bo, ts, de, d) VALUES (2, NaN, -Infinity, false, 9223372036854775807, 1e300, 0) USING TIMESTAMP -5;
INSERT INTO scalars (k, a, b, bi, bo, de, "do", i, n, t, ts, u, v) VALUES (
    3, '', 0x, blobAsBigint(0x), blobAsBoolean(0x), blobAsDecimal(0x), blobAsDouble(0x), blobAsInet(0x), blobAsInt(0x), '',
    blobAsTimestamp(0x), blobAsUuid(0x), blobAsVarint(0x)) USING TIMESTAMP 9007199254740993;
INSERT INTO scalars (k, "do", f, bo, v, i) VALUES (
    4, blobAsDouble(0x7ff8000000000123), blobAsFloat(0x80000000), blobAsBoolean(0x02), blobAsVarint(0x0001),
    blobAsInet(0x00000000000000000000ffff01020304)) USING TIMESTAMP 1000;

CREATE TABLE "Wide" (
    p text, q int, c decimal, e text, s text STATIC, sl list<int> STATIC, v text,
    l list<text>, m map<decimal, text>, st set<text>, home place, fp frozen<place>,
    fm frozen<map<int, set<int>>>, tup tuple<int, text>, vec vector<float, 2>,
    PRIMARY KEY ((p, q), c, e)
) WITH CLUSTERING ORDER BY (c DESC, e ASC) AND default_time_to_live = 90000;
CREATE INDEX by_v ON "Wide" (v);
INSERT INTO "Wide" (p, q, c, e, s, sl, v, l, m, st, home, fp, fm, tup, vec) VALUES (
    '', 1, 1.50, '', 'static', [3, 3, 1], 'x', ['b', 'b', 'a'], {1.0: 'one', 2.00: ''}, {'', 's'}, {street: 'High', "Notes": ['n']},
    {zip: 5}, {1: {2, 3}, 4: {}}, (null, 't'), [1.5, -2]) USING TIMESTAMP 1000 AND TTL 3600;
UPDATE "Wide" USING TIMESTAMP 2000 AND TTL 0 SET l = ['first'] + l, m[1.5] = 'later', home.zip = 7 WHERE p = '' AND q = 1 AND c = 1.50 AND e = '';
UPDATE "Wide" USING TIMESTAMP 2000 AND TTL 0 SET l = l + ['last'] WHERE p = '' AND q = 1 AND c = 1.50 AND e = '';
UPDATE "Wide" USING TIMESTAMP 3000 SET st = {'no marker'} WHERE p = '' AND q = 1 AND c = 2 AND e = 'e';
UPDATE "Wide" USING TIMESTAMP 4000 SET s = 'alone' WHERE p = 'only static' AND q = 2;
INSERT INTO "Wide" (p, q, c, e, v) VALUES ('gone', 1, 1, 'e', 'x') USING TIMESTAMP 1000;
DELETE FROM "Wide" USING TIMESTAMP 2000 WHERE p = 'gone' AND q = 1;

CREATE TABLE members (team int, name text, PRIMARY KEY (team, name));
INSERT INTO members (team, name) VALUES (1, 'ann') USING TIMESTAMP 1000;

CREATE TABLE counts (k int, c int, total counter STATIC, hits counter, zero counter, PRIMARY KEY (k, c));
UPDATE counts SET total = total + 9, hits = hits - 5, zero = zero + 0 WHERE k = 1 AND c = 1;
