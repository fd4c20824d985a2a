CREATE TABLE tables (
    keyspace_name text,
    table_name text,
    files bigint,
    runs bigint,
    disk_bytes bigint,
    memtable_bytes bigint,
    bytes_flushed bigint,
    bytes_rewritten bigint,
    bytes_dropped_unread bigint,
    bytes_expired_by_rewrite bigint,
    PRIMARY KEY (keyspace_name, table_name)
) WITH comment = 'the storage of each table, and of each index as table.index';

CREATE TABLE violations (
    keyspace_name text,
    table_name text,
    kind text,
    statement text,
    client text,
    applied bigint,
    refused bigint,
    last_seen timestamp,
    PRIMARY KEY (keyspace_name, table_name, kind, statement, client)
) WITH comment = 'the writes that went against the retention of each table, since the server started';
