CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TABLE app.t (k int PRIMARY KEY, v text);
INSERT INTO app.t (k, v) VALUES (1, 'flushed');
INSERT INTO app.t (k, v) VALUES (2, 'expired') USING TTL 1ms;
NODETOOL flush;
INSERT INTO app.t (k, v) VALUES (3, 'logged');
