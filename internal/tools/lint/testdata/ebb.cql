CREATE KEYSPACE lint WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE lint;

CREATE TABLE guarded (k int PRIMARY KEY, v text)
  WITH retention = {'min_ttl': 60, 'max_ttl': 86400} -- cassandra: ebb-only
  AND gc_grace_seconds = 10800 AND compaction = {'class': 'LeveledCompactionStrategy'};
INSERT INTO guarded (k, v) VALUES (1, 'v') USING TTL ?;
INSERT INTO guarded (k, v) VALUES (2, 'v') USING TTL 5; -- ebb: retention
INSERT INTO guarded (k, v) VALUES (3, 'v') USING TTL 90000; -- ebb: retention
INSERT INTO guarded (k, v) VALUES (4, 'v'); -- ebb: retention -- cassandra: no-ttl

CREATE TABLE whole (k int PRIMARY KEY, a text, b text)
  WITH default_time_to_live = 86400 AND gc_grace_seconds = 10800 AND compaction = {'class': 'LeveledCompactionStrategy'};
ALTER TABLE whole WITH retention = {'unit': 'row', 'erase_within': 3600}; -- cassandra: ebb-only
INSERT INTO whole (k) VALUES (1);
UPDATE whole SET a = 'a' WHERE k = 1; -- cassandra: partial-update
SELECT k, row_ttl(), row_writetime() FROM whole; -- cassandra: ebb-only

CREATE TABLE dated (k int PRIMARY KEY, seen timestamp) WITH gc_grace_seconds = 10800 AND compaction = {'class': 'LeveledCompactionStrategy'}
  AND retention = {'column': 'seen', 'after': 86400}; -- cassandra: ebb-only
INSERT INTO dated (k, seen) VALUES (1, ?) USING TTL 60; -- ebb: retention

FLUSH lint.dated; -- cassandra: ebb-only
SELECT * FROM system_ebb.violations; -- cassandra: ebb-only
