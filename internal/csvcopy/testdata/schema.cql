CREATE KEYSPACE IF NOT EXISTS app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TYPE place (street text, "Zip" int, tags set<text>);
CREATE TABLE scalars (id int PRIMARY KEY, a ascii, bi bigint, bl blob, bo boolean, da date, de decimal, db double, du duration, f float, ip inet, si smallint, t time, ts timestamp, tu timeuuid, ti tinyint, u uuid, vi varint);
CREATE TABLE texts (id int PRIMARY KEY, v text, l list<text>);
CREATE TABLE nested (id int PRIMARY KEY, l list<int>, s set<timestamp>, m map<text, frozen<list<double>>>, tp tuple<int, text, boolean>, p frozen<place>, v vector<float, 2>, k map<date, inet>, x tuple<time, uuid, blob, duration, decimal>);
CREATE TABLE counts (id int PRIMARY KEY, n counter);
