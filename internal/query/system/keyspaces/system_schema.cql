CREATE TABLE aggregates (
    keyspace_name text,
    aggregate_name text,
    argument_types frozen<list<text>>,
    final_func text,
    initcond text,
    return_type text,
    state_func text,
    state_type text,
    PRIMARY KEY (keyspace_name, aggregate_name, argument_types)
) WITH comment = 'user-defined aggregates, which Ebb lacks';

CREATE TABLE column_masks (
    keyspace_name text,
    table_name text,
    column_name text,
    function_argument_nulls frozen<list<boolean>>,
    function_argument_types frozen<list<text>>,
    function_argument_values frozen<list<text>>,
    function_keyspace text,
    function_name text,
    PRIMARY KEY (keyspace_name, table_name, column_name)
) WITH comment = 'column masks, which Ebb lacks';

CREATE TABLE columns (
    keyspace_name text,
    table_name text,
    column_name text,
    clustering_order text,
    column_name_bytes blob,
    kind text,
    position int,
    type text,
    PRIMARY KEY (keyspace_name, table_name, column_name)
) WITH comment = 'the columns of each table';

CREATE TABLE dropped_columns (
    keyspace_name text,
    table_name text,
    column_name text,
    dropped_time timestamp,
    kind text,
    type text,
    PRIMARY KEY (keyspace_name, table_name, column_name)
) WITH comment = 'the columns that were dropped from each table';

CREATE TABLE functions (
    keyspace_name text,
    function_name text,
    argument_types frozen<list<text>>,
    argument_names frozen<list<text>>,
    body text,
    called_on_null_input boolean,
    language text,
    return_type text,
    PRIMARY KEY (keyspace_name, function_name, argument_types)
) WITH comment = 'user-defined functions, which Ebb lacks';

CREATE TABLE indexes (
    keyspace_name text,
    table_name text,
    index_name text,
    kind text,
    options frozen<map<text, text>>,
    PRIMARY KEY (keyspace_name, table_name, index_name)
) WITH comment = 'secondary indexes';

CREATE TABLE keyspaces (
    keyspace_name text PRIMARY KEY,
    durable_writes boolean,
    replication frozen<map<text, text>>
) WITH comment = 'keyspaces and their replication';

CREATE TABLE tables (
    keyspace_name text,
    table_name text,
    additional_write_policy text,
    allow_auto_snapshot boolean,
    bloom_filter_fp_chance double,
    caching frozen<map<text, text>>,
    cdc boolean,
    comment text,
    compaction frozen<map<text, text>>,
    compression frozen<map<text, text>>,
    crc_check_chance double,
    dclocal_read_repair_chance double,
    default_time_to_live int,
    extensions frozen<map<text, blob>>,
    flags frozen<set<text>>,
    gc_grace_seconds int,
    id uuid,
    incremental_backups boolean,
    max_index_interval int,
    memtable text,
    memtable_flush_period_in_ms int,
    min_index_interval int,
    read_repair text,
    read_repair_chance double,
    speculative_retry text,
    PRIMARY KEY (keyspace_name, table_name)
) WITH comment = 'tables and their options';

CREATE TABLE triggers (
    keyspace_name text,
    table_name text,
    trigger_name text,
    options frozen<map<text, text>>,
    PRIMARY KEY (keyspace_name, table_name, trigger_name)
) WITH comment = 'triggers, which Ebb lacks';

CREATE TABLE types (
    keyspace_name text,
    type_name text,
    field_names frozen<list<text>>,
    field_types frozen<list<text>>,
    PRIMARY KEY (keyspace_name, type_name)
) WITH comment = 'user types';

CREATE TABLE views (
    keyspace_name text,
    view_name text,
    additional_write_policy text,
    allow_auto_snapshot boolean,
    base_table_id uuid,
    base_table_name text,
    bloom_filter_fp_chance double,
    caching frozen<map<text, text>>,
    cdc boolean,
    comment text,
    compaction frozen<map<text, text>>,
    compression frozen<map<text, text>>,
    crc_check_chance double,
    dclocal_read_repair_chance double,
    default_time_to_live int,
    extensions frozen<map<text, blob>>,
    gc_grace_seconds int,
    id uuid,
    include_all_columns boolean,
    incremental_backups boolean,
    max_index_interval int,
    memtable text,
    memtable_flush_period_in_ms int,
    min_index_interval int,
    read_repair text,
    read_repair_chance double,
    speculative_retry text,
    where_clause text,
    PRIMARY KEY (keyspace_name, view_name)
) WITH comment = 'materialized views, which Ebb lacks';
