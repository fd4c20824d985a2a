//go:build !cgo

package storage

const blocksOffHeap = false
