-- Several statements in one file.
CREATE TYPE address (street text, city text);
ALTER TABLE accounts ADD home frozen<address>;
CREATE TABLE visits (account int, at timeuuid, PRIMARY KEY (account, at))
    WITH default_time_to_live = 86400;
INSERT INTO accounts (id, name, home) VALUES (1, 'ada', {city: 'Oslo'});
