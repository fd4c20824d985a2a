import os
import unittest

from cassandra.cluster import Cluster


class SessionTest(unittest.TestCase):
    def test_session_expires(self):
        cluster = Cluster(["127.0.0.1"], port=int(os.environ.get("EBB_TEST_PORT", 9042)))
        self.addCleanup(cluster.shutdown)
        db = cluster.connect()
        db.execute("CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
        self.addCleanup(db.execute, "DROP KEYSPACE app")
        db.execute("CREATE TABLE app.sessions (id text PRIMARY KEY, name text)")

        db.execute("INSERT INTO app.sessions (id, name) VALUES ('f3a9', 'ann') USING TTL 1800")
        find = "SELECT name FROM app.sessions WHERE id = 'f3a9'"

        db.execute("ADVANCE CLOCK BY 29m")
        self.assertEqual(db.execute(find).one().name, "ann")
        db.execute("ADVANCE CLOCK BY 2m")
        self.assertIsNone(db.execute(find).one())
