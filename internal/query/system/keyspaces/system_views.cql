CREATE TABLE disk_usage (
    keyspace_name text,
    table_name text,
    mebibytes bigint,
    PRIMARY KEY ((keyspace_name, table_name))
) WITH comment = 'the size of the data files of each table, rounded up';
