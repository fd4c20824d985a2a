// Package endtoend holds the tests of what a whole server promises, made through CQL as a user
// would meet it: durability, the test clock, linearizable leases, erasure by a deadline, and
// Cassandra's limits. Some run the ebb binary; the others run a node in the process, on a disk that
// can lose power and under a wall clock that they set.
//
// To kill the server more often: go test ./test/endtoend -run 'Kill|PowerLoss|Leases' -rounds 50
package endtoend
