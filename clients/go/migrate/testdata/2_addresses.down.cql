DROP TABLE visits;
ALTER TABLE accounts DROP home;
DROP TYPE address;
