package client

import (
	"sync"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// localDatacenter keeps a session to the datacenter of the node that the user named, so that
// LOCAL_QUORUM means the same replicas for every request. That node is the first that the driver
// asks about once it knows a datacenter.
type localDatacenter struct {
	mu   sync.Mutex
	name string
}

func (l *localDatacenter) Accept(host *gocql.HostInfo) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.name == "" {
		l.name = host.DataCenter()
	}
	return host.DataCenter() == "" || host.DataCenter() == l.name
}
