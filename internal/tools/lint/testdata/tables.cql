-- A comment that opens with "cassandra:", "ebb:" or "both:" names the findings on its line.
CREATE KEYSPACE lint WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE lint;

CREATE TABLE forever (k int PRIMARY KEY, v text);

CREATE TABLE sessions (sid text PRIMARY KEY, device text) -- cassandra: grace compaction -- ebb: grace
  WITH default_time_to_live = 1800;

CREATE TABLE series (k int, ts timestamp, v double, PRIMARY KEY (k, ts)) -- cassandra: compaction
  WITH default_time_to_live = 2592000;

CREATE TABLE sound (k int, ts timestamp, v double, PRIMARY KEY (k, ts))
  WITH default_time_to_live = 2592000 AND gc_grace_seconds = 10800 AND read_repair = 'NONE'
  AND compaction = {'class': 'TimeWindowCompactionStrategy'};

CREATE TABLE many (k int, ts timestamp, v double, PRIMARY KEY (k, ts)) -- cassandra: read-repair
  WITH default_time_to_live = 31536000
  AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'HOURS', 'max_threshold': 8}; -- cassandra: windows

CREATE TABLE few (k int, ts timeuuid, v double, PRIMARY KEY (k, ts))
  WITH default_time_to_live = 172800 AND read_repair = 'NONE'
  AND gc_grace_seconds = 259200 -- cassandra: grace
  AND compaction = {'class': 'TimeWindowCompactionStrategy'}; -- cassandra: windows

CREATE TABLE brief (k int, ts timestamp, PRIMARY KEY (k, ts)) WITH default_time_to_live = 60
  AND gc_grace_seconds = 0 -- cassandra: grace
  AND compaction = {'class': 'TimeWindowCompactionStrategy'}; -- cassandra: compaction

CREATE TABLE unbounded (k int, ts timestamp, PRIMARY KEY (k, ts)) -- cassandra: no-ttl
  WITH compaction = {'class': 'TimeWindowCompactionStrategy'} AND read_repair = 'NONE';

CREATE TABLE "Archive" (k int PRIMARY KEY, v blob) WITH compaction = {'class': 'UnifiedCompactionStrategy'};
ALTER TABLE "Archive"
  WITH default_time_to_live = 630720000; -- cassandra: expiry-2038

CREATE TABLE stopped (k int PRIMARY KEY) WITH default_time_to_live = 2592000
  AND compaction = {'class': 'LeveledCompactionStrategy', 'enabled': false}; -- cassandra: compaction

CREATE TABLE dropped (k int PRIMARY KEY) WITH default_time_to_live = 60;
DROP TABLE dropped;
