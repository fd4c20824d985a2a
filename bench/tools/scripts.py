"""What a Cassandra user would write without Ebb's tools: one loop over a paged SELECT, on the Python driver.

usage: scripts.py audit|rewrite HOST:PORT TABLE ROWS
"""

import sys
import time

from cassandra.cluster import Cluster, Session
from cassandra.query import SimpleStatement

WEEK = 7 * 86400
PAGE = 1000


def audit(session: Session, table: str, rows: int) -> None:
    """Counts the values that will never expire, and finds the longest life."""
    result = session.execute(SimpleStatement(f"SELECT TTL(value) AS ttl FROM {table} LIMIT {rows}", fetch_size=PAGE))
    ttls: list[int | None] = [row.ttl for row in result]
    longest = max((ttl for ttl in ttls if ttl is not None), default=None)
    print(f"{ttls.count(None)} of {len(ttls)} never expire; the longest has {longest} s left")


def rewrite(session: Session, table: str, rows: int) -> None:
    """Makes each row expire a week after its write, one statement at a time."""
    insert = session.prepare(f"INSERT INTO {table} (sensor_id, day, ts, value) VALUES (?, ?, ?, ?) USING TTL ? AND TIMESTAMP ?")
    delete = session.prepare(f"DELETE FROM {table} USING TIMESTAMP ? WHERE sensor_id = ? AND day = ? AND ts = ?")
    select = f"SELECT sensor_id, day, ts, value, WRITETIME(value) AS written FROM {table} LIMIT {rows}"
    for row in session.execute(SimpleStatement(select, fetch_size=PAGE)):
        key = (row.sensor_id, row.day, row.ts)
        left = int(row.written / 1e6 + WEEK - time.time())
        if left > 0:
            session.execute(insert, (*key, row.value, left, row.written + 1))
        else:
            session.execute(delete, (row.written + 1, *key))


def main() -> None:
    job, address, table, rows = sys.argv[1:]
    host, port = address.rsplit(":", 1)
    with Cluster([host], port=int(port)) as cluster:
        {"audit": audit, "rewrite": rewrite}[job](cluster.connect(), table, int(rows))


if __name__ == "__main__":
    main()
