// Package quota counts the memory that concurrent requests hold of one share of the budget.
//
// It never makes anyone wait. A holder reports what it has, and backs off if the quota is over.
package quota

import "sync/atomic"

// Quota is a share of memory. It is safe for concurrent use.
type Quota struct {
	limit int
	used  atomic.Int64
}

// New returns a quota of so many bytes.
func New(limit int) *Quota { return &Quota{limit: limit} }

// Limit returns the size of the quota.
func (q *Quota) Limit() int { return q.limit }

// Used returns what all the claims hold together, which may be over the limit.
func (q *Quota) Used() int { return int(q.used.Load()) }

// Claim is what one holder has of a quota. It must be set to zero in the end.
type Claim struct {
	Quota *Quota
	size  int
}

// Size returns the bytes that the claim holds.
func (c *Claim) Size() int { return c.size }

// Set changes the bytes that the claim holds.
func (c *Claim) Set(size int) {
	if size != c.size {
		c.Quota.used.Add(int64(size - c.size))
		c.size = size
	}
}
