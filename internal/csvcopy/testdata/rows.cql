INSERT INTO scalars (id, a, bi, bl, bo, da, de, db, du, f, ip, si, t, ts, tu, ti, u, vi) VALUES (1, 'plain', -9223372036854775808, 0x00ff, true, '2024-02-29', 12.50, 1.25, 1mo2d3h4ns, -0.5, '10.0.0.1', -7, '01:02:03.000000004', '2024-02-29 10:11:12.345+0000', 50554d6e-29bb-11e5-b345-feff819cdc9f, 127, 123e4567-e89b-42d3-a456-426614174000, 123456789012345678901234567890);
INSERT INTO scalars (id, bl, bo, da, de, db, du, f, ip, ts) VALUES (2, 0x, false, '0001-01-01', 1E+30, NaN, -2h, -Infinity, '::1', '1969-12-31 23:59:59.999+0000');
INSERT INTO scalars (id, da, db, f, ts) VALUES (3, '-5000-01-01', 1e300, 1e-10, 999999999999999);
INSERT INTO scalars (id) VALUES (4);
INSERT INTO texts (id, v, l) VALUES (1, 'a,b', ['a,b', 'c]', '{d: e']);
INSERT INTO texts (id, v, l) VALUES (2, 'say "hi"', ['say "hi"', 'it''s']);
INSERT INTO texts (id, v, l) VALUES (3, 'C:\new\dir\', ['C:\new\dir']);
INSERT INTO texts (id, v, l) VALUES (4, 'two
lines	tab', ['two
lines']);
INSERT INTO texts (id, v, l) VALUES (5, '=1+1', ['', 'null']);
INSERT INTO texts (id, v, l) VALUES (6, ' żółw 日本 ', [' é ']);
INSERT INTO texts (id, v) VALUES (7, '');
INSERT INTO texts (id, v) VALUES (8, '"q" it''s');
INSERT INTO nested (id, l, s, m, tp, p, v, k, x) VALUES (1, [3, -1], {'2024-01-02 03:04:05.678+0000'}, {'a:b': [1.5, 2], 'c': []}, (1, 'x', true), {street: 'Main, 1', "Zip": 7, tags: {'a', 'b'}}, [1.5, -2], {'2024-01-02': '::1'}, ('01:02:03', 123e4567-e89b-42d3-a456-426614174000, 0x01, 1h, 1.50));
INSERT INTO nested (id, tp, p) VALUES (2, (null, 'y', null), {street: 'only'});
UPDATE counts SET n = n + 5 WHERE id = 1;
UPDATE counts SET n = n - 3 WHERE id = 2;
