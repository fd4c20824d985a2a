package main

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCanariesAreFoundAtAnyOffset(t *testing.T) {
	l := &lab{random: rand.New(rand.NewPCG(1, 0))}
	data := slices.Concat(make([]byte, 101), l.canary(900), l.payload()[:13], l.canary(70)[:canarySize], l.canary(5)[1:], uuid(0))
	if got, want := findCanaries(data), (canaries{count: 2, firstDeath: 70}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCensus(t *testing.T) {
	var c census
	for _, ttl := range []int64{0, 10, 10, 11} {
		c.add(5, ttl)
	}
	got := []int64{c.liveAt(14), c.liveAt(15), c.liveAt(16), c.liveAt(day)}
	if want := []int64{4, 2, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
