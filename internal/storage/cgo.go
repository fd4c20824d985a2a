//go:build cgo

package storage

// blocksOffHeap says that Pebble allocates the block cache with C's malloc.
const blocksOffHeap = true
