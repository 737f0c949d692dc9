-- Life goes on: deadlines pass, late writes meet old tombstones, and snapshots are restored.
INSERT INTO plain.wide (p, c, v) VALUES (1, 5, 'hidden by a range') USING TIMESTAMP 1;
INSERT INTO plain.wide (p, c, v) VALUES (3, 1, 'hidden by its partition') USING TIMESTAMP 1;
UPDATE plain.typed SET a_text = 'stamped after the log' WHERE k = 2;
UPDATE plain.wide SET l = l + [10] WHERE p = 1 AND c = 9;
UPDATE plain.hits SET n = n + 100 WHERE k = 'a' AND c = 1;
ADVANCE CLOCK 40m;
SELECT * FROM app.jobs;
ADVANCE CLOCK 10m;
ADVANCE CLOCK 10m;
RESUME EXPIRY app.daily;
ADVANCE CLOCK 1s;
SELECT * FROM app.indexed WHERE v = 'ann';
NODETOOL restore dropped-1893456120000-lost;
SELECT * FROM app.lost;
NODETOOL restore truncated-1893456120001-emptied;
NODETOOL restore kept app.indexed;
