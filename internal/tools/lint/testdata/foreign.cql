CONSISTENCY QUORUM
CREATE KEYSPACE lint WITH replication = {‘class’: ‘SimpleStrategy’, ‘replication_factor’: 1}; -- both: syntax
USE lint;
CREATE ROLE app WITH LOGIN = true; -- ebb: unsupported
GRANT SELECT ON KEYSPACE lint TO app; -- ebb: unsupported
CREATE FUNCTION twice (n int) CALLED ON NULL INPUT RETURNS int LANGUAGE java AS $$ return 2 * n; $$; -- ebb: unsupported

CREATE TABLE people (k int PRIMARY KEY, name text MASKED WITH mask_inner(1, null), mail text MASKED WITH DEFAULT) -- ebb: unsupported
  WITH default_time_to_live = 2592000
  AND compaction = {'class': 'SizeTieredCompactionStrategy'}; -- cassandra: compaction
CREATE MATERIALIZED VIEW by_name AS SELECT * FROM people WHERE name IS NOT NULL AND k IS NOT NULL PRIMARY KEY (name, k); -- ebb: unsupported
CREATE CUSTOM INDEX ON people (name) USING 'org.apache.cassandra.index.sasi.SASIIndex'; -- ebb: unsupported
CREATE TABLE old (k int PRIMARY KEY, v text) WITH COMPACT STORAGE AND comment = 'thrift'; -- ebb: unsupported
COPY people (k, name)
  FROM 'people.csv' WITH HEADER = true;

CREATE TABLE logins (sid text PRIMARY KEY,
  token text) -- both: syntax
  WITH comment = 'it’s fine in here';
INSERT INTO logins (sid) VALUES (“a”) USING TTL 0; -- both: syntax ttl-zero

CREATE TABLE legacy (k int, ts timestamp, PRIMARY KEY (k, ts)) WITH default_time_to_live = 31536000 AND read_repair = 'NONE'
  AND dclocal_read_repair_chance = 0.1 -- both: invalid
  AND comment = 'from 3.11';
ALTER TABLE legacy WITH compaction = {'CLASS': 'timewindowcompactionstrategy', 'compaction_window_unit': 'days'}; -- both: invalid -- cassandra: windows
EXIT
