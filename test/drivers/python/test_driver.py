"""The Python driver on its default settings. Usage: test_driver.py PORT KEYSPACE"""

import datetime
import decimal
import sys
import time
import unittest
import uuid

from cassandra import AlreadyExists, InvalidRequest
from cassandra.cluster import Cluster
from cassandra.concurrent import execute_concurrent_with_args
from cassandra.protocol import SyntaxException
from cassandra.query import UNSET_VALUE, BatchStatement, SimpleStatement
from cassandra.util import Date, Duration, Time

PORT, KEYSPACE = int(sys.argv[1]), sys.argv[2]


class DriverTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster(["127.0.0.1"], port=PORT)
        cls.addClassCleanup(cls.cluster.shutdown)
        cls.session = session = cls.cluster.connect()
        session.execute(f"CREATE KEYSPACE {KEYSPACE} WITH replication = {{'class': 'SimpleStrategy', 'replication_factor': 1}}")
        cls.addClassCleanup(session.execute, f"DROP KEYSPACE {KEYSPACE}")
        session.set_keyspace(KEYSPACE)
        session.execute("CREATE TYPE place (city text, zip int)")
        session.execute(
            "CREATE TABLE visits (who text, n int, note text, home frozen<place>, PRIMARY KEY (who, n))"
            " WITH CLUSTERING ORDER BY (n DESC) AND default_time_to_live = 3600"
        )
        session.execute("CREATE INDEX ON visits (note)")

    def test_types(self):
        values = {
            "bigint": -(2**63),
            "varint": 10**30,
            "decimal": decimal.Decimal("1.50"),
            "double": 0.1,
            "boolean": True,
            "blob": b"\x00\xff",
            "inet": "::1",
            "uuid": uuid.uuid4(),
            "timestamp": datetime.datetime(2024, 2, 29, 1, 2, 3, 4000),
            "date": Date("2024-02-29"),
            "time": Time("01:02:03.000000004"),
            "duration": Duration(1, 2, 3),
            "list<text>": ["é", "é"],
            "set<smallint>": {1, 2},
            "map<text, frozen<list<int>>>": {"a": [1]},
            "tuple<int, text>": (1, None),
            "place": ("Zürich", 8001),
            "vector<float, 2>": [0.5, -1.0],
        }
        names = ", ".join(f"v{i}" for i in range(len(values)))
        self.session.execute(f"CREATE TABLE kinds (k int PRIMARY KEY, {', '.join(f'v{i} {t}' for i, t in enumerate(values))})")
        insert = self.session.prepare(f"INSERT INTO kinds (k, {names}) VALUES (1{', ?' * len(values)})")
        self.session.execute(insert, list(values.values()))
        self.assertEqual(list(self.session.execute(f"SELECT {names} FROM kinds").one()), list(values.values()))

    def test_ttl_and_unset(self):
        insert = self.session.prepare("INSERT INTO visits (who, n, note) VALUES ('ann', 1, :note) USING TTL :life")
        self.session.execute(insert, {"note": "kept"})
        self.session.execute(insert, [UNSET_VALUE, 0])
        row = self.session.execute("SELECT note, TTL(note) AS left, WRITETIME(note) AS at FROM visits WHERE who = 'ann'").one()
        self.assertEqual(row.note, "kept")
        self.assertAlmostEqual(row.left, 3600, delta=600)
        self.assertAlmostEqual(row.at / 1e6, time.time(), delta=600)

    def test_concurrency_batches_and_paging(self):
        insert = self.session.prepare("INSERT INTO visits (who, n) VALUES ('bob', ?)")
        execute_concurrent_with_args(self.session, insert, [(n,) for n in range(500)])
        self.session.execute(BatchStatement().add(insert, [500]).add("INSERT INTO visits (who, n) VALUES ('bob', %s)", [501]))
        rows = self.session.execute(SimpleStatement("SELECT n FROM visits WHERE who = 'bob'", fetch_size=50))
        self.assertEqual([row.n for row in rows], list(range(501, -1, -1)))

    def test_conditions(self):
        claim = self.session.prepare("INSERT INTO visits (who, n, note) VALUES ('cy', 1, ?) IF NOT EXISTS")
        self.assertTrue(self.session.execute(claim, ["first"]).was_applied)
        self.assertEqual(self.session.execute(claim, ["second"]).one().note, "first")

    def test_metadata(self):
        keyspace = self.cluster.metadata.keyspaces[KEYSPACE]
        table = keyspace.tables["visits"]
        self.assertEqual([(c.name, c.is_reversed) for c in table.primary_key], [("who", False), ("n", True)])
        self.assertEqual(table.options["default_time_to_live"], 3600)
        self.assertEqual(list(table.indexes), ["visits_note_idx"])
        self.assertEqual(keyspace.user_types["place"].field_types, ["text", "int"])
        self.assertIn("CREATE TABLE system.local", self.cluster.metadata.export_schema_as_string())
        self.assertEqual(len(self.cluster.metadata.get_replicas(KEYSPACE, b"ann")), 1)
        self.session.execute("INSERT INTO visits (who, n) VALUES ('zoë', 1)")
        token = self.session.execute("SELECT token(who) FROM visits WHERE who = 'zoë'").one()[0]
        self.assertEqual(token, self.cluster.metadata.token_map.token_class.from_key("zoë".encode()).value)

    def test_schema_change_by_another_client(self):
        self.session.execute("CREATE TABLE changing (k int PRIMARY KEY, b int)")
        read = self.session.prepare("SELECT * FROM changing")
        with Cluster(["127.0.0.1"], port=PORT) as other:
            session = other.connect(KEYSPACE)
            session.execute("ALTER TABLE changing ADD a text")
            session.execute("INSERT INTO changing (k, a, b) VALUES (1, 'new', 2)")
        self.assertEqual(tuple(self.session.execute(read).one()), (1, "new", 2))
        deadline = time.monotonic() + 60
        while "a" not in self.cluster.metadata.keyspaces[KEYSPACE].tables["changing"].columns:
            self.assertLess(time.monotonic(), deadline, "no schema event came")
            time.sleep(0.05)

    def test_errors(self):
        self.assertRaisesRegex(InvalidRequest, "Undefined column name nope", self.session.execute, "SELECT nope FROM visits")
        self.assertRaises(SyntaxException, self.session.execute, "SELECT FROM visits")
        self.assertRaises(AlreadyExists, self.session.execute, "CREATE TABLE visits (k int PRIMARY KEY)")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
