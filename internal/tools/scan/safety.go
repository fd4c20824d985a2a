package scan

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ebbdb/ebb/internal/tools/client"
)

// safeToProbe reports whether a table may be read at a future time. Where replicas differ, such a read
// makes read repair write tombstones for what would be dead by then, which destroys live data.
func safeToProbe(replication map[string]string, readRepair string) bool {
	return readRepair == "NONE" || singleReplica(replication)
}

func singleReplica(replication map[string]string) bool {
	replicas := 0
	for key, value := range replication {
		if key == "class" {
			continue
		}
		n, err := strconv.Atoi(value)
		if err != nil { // as with transient replicas
			return false
		}
		replicas += n
	}
	class := replication["class"]
	return replicas == 1 && (strings.HasSuffix(class, "SimpleStrategy") || strings.HasSuffix(class, "NetworkTopologyStrategy"))
}

// safetyAge is for how long a look at the schema is trusted.
const safetyAge = 100 * time.Millisecond

// safety says when probing was last found to be safe.
type safety struct {
	sync.Mutex
	checkedAt time.Time
}

// checkSafety fails if the table may no longer be probed: a run takes hours, in which somebody can add
// replicas or turn read repair back on.
func (t *Table) checkSafety(ctx context.Context) error {
	t.safety.Lock()
	defer t.safety.Unlock()
	if time.Since(t.safety.checkedAt) < safetyAge {
		return nil
	}
	replication, readRepair, err := t.Client.Replicas(ctx, client.Name{Keyspace: t.Schema.Keyspace, Table: t.Schema.Name})
	if err != nil {
		return err
	}
	if !safeToProbe(replication, readRepair) {
		return fmt.Errorf("%s now has several replicas and read repair, so looking for row markers is no longer safe. Another run will infer them", t.Schema)
	}
	t.safety.checkedAt = time.Now()
	return nil
}
