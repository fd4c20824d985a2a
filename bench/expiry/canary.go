package main

import (
	"encoding/binary"
	"io/fs"
	"math"
	"os"
	"time"
)

// canarySize is the bytes at the start of a value by which it is found in a file. They hold the
// time at which the value dies and a checksum, and look random, so that no codec shortens them.
const canarySize = 16

// canary returns a payload that dies at a time.
func (l *lab) canary(death int64) []byte {
	value, salt := l.payload(), l.random.Uint32()|1
	head := uint64(salt)<<32 | uint64(uint32(death)^uint32(mix(uint64(salt))))
	binary.LittleEndian.PutUint64(value, head)
	binary.LittleEndian.PutUint64(value[8:], mix(^head))
	return value
}

// canaries describes those in some files.
type canaries struct{ count, firstDeath int64 }

func findCanaries(data []byte) canaries {
	found := canaries{firstDeath: math.MaxInt64}
	for ; len(data) >= canarySize; data = data[1:] {
		if head := binary.LittleEndian.Uint64(data); mix(^head) == binary.LittleEndian.Uint64(data[8:]) {
			found.count++
			found.firstDeath = min(found.firstDeath, int64(uint32(head)^uint32(mix(head>>32))))
		}
	}
	return found
}

// searcher searches every file of a data directory. It reads a file again only if it has changed.
type searcher struct {
	lab  *lab
	seen map[fileState]canaries
}

type fileState struct {
	path     string
	size     int64
	modified time.Time
}

func (s *searcher) search() canaries {
	total, seen := canaries{firstDeath: math.MaxInt64}, make(map[fileState]canaries)
	s.lab.walk(s.lab.server.DataDir, func(path string, info fs.FileInfo) error {
		state := fileState{path, info.Size(), info.ModTime()}
		found, ok := s.seen[state]
		if !ok {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			found = findCanaries(data)
		}
		seen[state] = found
		total = canaries{total.count + found.count, min(total.firstDeath, found.firstDeath)}
		return nil
	})
	s.seen = seen
	return total
}
