package retention

import gocql "github.com/apache/cassandra-gocql-driver/v2"

// Intercept puts f round every request of db.
func Intercept(db *DB, f func(q *gocql.Query, send func() error) error) { db.intercept = f }
