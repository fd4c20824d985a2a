package server

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/quota"
	"github.com/ebbdb/ebb/internal/wire"
)

// outbox is a connection's queue of frames to send. It has no goroutine: whoever finds it idle
// becomes the writer, and stays so until it is empty, so frames queued meanwhile share a write.
type outbox struct {
	nc        net.Conn
	buffers   *bufferPool
	allowance *allowance
	results   *quota.Quota
	framing   wire.Framing // changed only while nothing is being sent

	mu      sync.Mutex
	changed sync.Cond // queue was taken, or writing or closed changed
	queue   *buffer   // nil if empty
	writing bool
	closed  bool // frames are discarded
}

func (o *outbox) init(nc net.Conn, s *Server) {
	o.nc, o.buffers, o.allowance, o.results, o.changed.L = nc, &s.buffers, &s.allowance, s.results, &o.mu
}

// send queues frames, and returns when they are written or the queue is short.
func (o *outbox) send(frames []byte) {
	if o.enqueue(frames) {
		o.write()
	} else {
		o.awaitRoom()
	}
}

// post queues an event without waiting. They cannot pile up for longer than stallTimeout.
func (o *outbox) post(event []byte) {
	if o.enqueue(event) {
		go o.write()
	}
}

// enqueue copies frames to the queue, and reports whether the caller must now call write.
func (o *outbox) enqueue(frames []byte) (mustWrite bool) {
	if len(frames) == 0 {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return false
	}
	if o.queue == nil {
		o.queue = o.buffers.get()
	}
	o.queue.bytes = append(o.queue.bytes, frames...)
	if len(frames) > backend.SmallResult {
		o.queue.large.Quota = o.results
		o.queue.large.Set(o.queue.large.Size() + len(frames))
	}
	mustWrite, o.writing = !o.writing, true
	return mustWrite
}

// awaitRoom waits until the queue is short, and reports whether the client is still there.
func (o *outbox) awaitRoom() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.queuedLocked() > o.allowance.bytes() {
		o.changed.Wait()
	}
	return !o.closed
}

func (o *outbox) queuedLocked() int {
	if o.queue == nil {
		return 0
	}
	return len(o.queue.bytes)
}

// write sends until the queue is empty.
func (o *outbox) write() {
	for b := o.take(); b != nil; b = o.take() {
		if !o.framing.Plain() {
			plain := b
			b = o.buffers.get()
			b.bytes = o.framing.Append(b.bytes, plain.bytes)
			b.large, plain.large = plain.large, b.large
			o.buffers.put(plain)
		}
		if err := o.writeAll(b.bytes); err != nil {
			o.fail()
		}
		o.buffers.put(b)
	}
}

// take empties the queue. If it was empty already, the caller is the writer no longer.
func (o *outbox) take() *buffer {
	o.mu.Lock()
	defer o.mu.Unlock()
	b := o.queue
	o.queue, o.writing = nil, b != nil
	o.changed.Broadcast()
	return b
}

// writeAll is patient with a client for as long as it keeps reading.
func (o *outbox) writeAll(b []byte) error {
	for {
		_ = o.nc.SetWriteDeadline(time.Now().Add(stallTimeout))
		n, err := o.nc.Write(b)
		if n == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		b = b[n:]
	}
}

// fail discards what is queued and closes the socket, which stops its reader and its writer.
func (o *outbox) fail() {
	o.mu.Lock()
	if o.queue != nil {
		o.buffers.put(o.queue)
	}
	o.queue, o.closed = nil, true
	o.changed.Broadcast()
	o.mu.Unlock()
	_ = o.nc.Close()
}

// close accepts no more frames, and waits until those queued are written.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	for o.writing {
		o.changed.Wait()
	}
}
