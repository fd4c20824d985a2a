CREATE KEYSPACE lint WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TABLE lint.sessions (user int, sid text, plan text STATIC, device text, "token" text, tags set<text>, PRIMARY KEY (user, sid))
  WITH default_time_to_live = 86400 AND gc_grace_seconds = 86400 AND compaction = {'class': 'LeveledCompactionStrategy'};
USE lint;

INSERT INTO sessions (user, sid, device, "token") VALUES (?, ?, ?, ?);
INSERT INTO sessions (user, sid) VALUES (1, 's')
  USING TIMESTAMP 5 AND TTL 0; -- both: ttl-zero
UPDATE sessions USING TTL 0 SET device = 'it''s, (set)' WHERE user = ? AND sid = 's1'; -- both: ttl-zero partial-update
UPDATE sessions SET tags = tags + {'a', 'b'}, device = :d WHERE user = 1 AND sid IN ('a', 'b'); -- both: partial-update
UPDATE sessions SET device = 'd' WHERE user = 1 AND sid = 's' IF "token" = 't'; -- both: partial-update
UPDATE sessions SET device = null, tags = tags - {'a'} WHERE user = 1 AND sid = 's';
UPDATE sessions SET plan = 'pro' WHERE user = 1;
INSERT INTO sessions (user, sid) VALUES (?, ?) USING TTL ?; -- ebb: bound-ttl
INSERT INTO sessions (user, sid) VALUES (3, 's') USING TTL 600000000; -- cassandra: expiry-2038
INSERT INTO sessions (user, sid) VALUES (4, 's') USING TTL 99999999999999999999; -- both: invalid

CREATE TABLE leases (name text PRIMARY KEY, owner text, epoch bigint)
  WITH gc_grace_seconds = 10800 AND compaction = {'class': 'LeveledCompactionStrategy'};
INSERT INTO leases (name, owner, epoch) VALUES ('a', 'b', 42) IF NOT EXISTS USING TTL 30;
UPDATE leases USING TTL 30 SET owner = 'b', epoch = 42 WHERE name = 'a' IF owner = 'b';
DELETE FROM leases WHERE name = 'a' IF owner = 'b';
BEGIN BATCH
  INSERT INTO leases (name, owner) VALUES ('c', 'd') USING TTL 30;
  INSERT INTO leases (name, owner) VALUES ('e', 'f') -- both: no-ttl
  UPDATE leases USING TIMESTAMP 1 SET owner = 'g', epoch = 1 WHERE name = 'h'; -- both: no-ttl
APPLY BATCH;
BEGIN BATCH USING TTL 60 -- both: invalid
  INSERT INTO sessions (user, sid) VALUES (5, 's');
APPLY BATCH;

CREATE TABLE hits (k int PRIMARY KEY, n counter);
UPDATE hits USING TTL 60 SET n = n + 1 WHERE k = 1; -- both: invalid

CREATE TYPE place (name text);
CREATE TABLE readings (sensor int, ts timestamp, site frozen<place> STATIC, v double, PRIMARY KEY (sensor, ts))
  WITH CLUSTERING ORDER BY (ts DESC) AND default_time_to_live = 2592000 AND gc_grace_seconds = 10800
  AND read_repair = 'NONE' AND compaction = {'class': 'TimeWindowCompactionStrategy'};
INSERT INTO readings (sensor, ts, v) VALUES (1, 1, 1) USING TTL 2591000;
INSERT INTO lint.readings (sensor, ts, v) VALUES (1, 2, 1) USING TTL 604800; -- cassandra: mixed-ttl
SELECT * FROM readings WHERE sensor = 1 LIMIT 10;
SELECT * FROM readings WHERE sensor = 1 AND ts > ?;
SELECT * FROM readings WHERE sensor = 1 ORDER BY ts ASC LIMIT 10; -- cassandra: tombstone-scan

CREATE TABLE profiles (k int PRIMARY KEY, v text) WITH default_time_to_live = 2592000 AND gc_grace_seconds = 10800
  AND compaction = {'class': 'TimeWindowCompactionStrategy'}; -- cassandra: compaction
UPDATE profiles SET v = 'v' WHERE k = 1;
