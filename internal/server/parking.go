package server

import (
	"sync"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/wire"
)

// parking holds a connection's replies that must wait for a sync. While there are any, a goroutine
// waits for them, and those that arrive meanwhile form the next group.
type parking struct {
	server *Server
	out    *outbox

	mu       sync.Mutex
	changed  sync.Cond        // replies was taken, or waiting changed
	replies  *buffer          // nil if empty
	position backend.Position // the highest that they need
	waiting  bool             // the goroutine is running
}

func (p *parking) init(s *Server, out *outbox) {
	p.server, p.out, p.changed.L = s, out, &p.mu
}

// add copies frames, to be sent when position is durable. It waits if too many are parked.
func (p *parking) add(frames []byte, position backend.Position) {
	if len(frames) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.replies != nil && len(p.replies.bytes) > p.server.allowance.bytes() {
		p.changed.Wait()
	}
	if p.replies == nil {
		p.replies = p.server.buffers.get()
	}
	p.replies.bytes = append(p.replies.bytes, frames...)
	p.position = max(p.position, position)
	if !p.waiting {
		p.waiting = true
		go p.release()
	}
}

func (p *parking) release() {
	for replies, position := p.take(); replies != nil; replies, position = p.take() {
		if err := p.server.WaitDurable(position); err != nil {
			replies.bytes = p.refusals(replies.bytes, err)
		}
		p.out.send(replies.bytes)
		p.server.buffers.put(replies)
	}
}

// take returns the parked replies. If there are none, the goroutine must end.
func (p *parking) take() (*buffer, backend.Position) {
	p.mu.Lock()
	defer p.mu.Unlock()
	replies, position := p.replies, p.position
	p.replies, p.position, p.waiting = nil, 0, replies != nil
	p.changed.Broadcast()
	return replies, position
}

// refusals returns an error in place of each reply.
func (p *parking) refusals(replies []byte, err error) []byte {
	var frames []byte
	refusal := p.server.clientError(err)
	for h := range wire.Frames(replies) {
		frames = wire.Reply{Version: h.Version, Stream: h.Stream}.AppendError(frames, refusal, wire.Replica{})
	}
	return frames
}

// wait returns when every parked reply has gone to the outbox.
func (p *parking) wait() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.waiting {
		p.changed.Wait()
	}
}
