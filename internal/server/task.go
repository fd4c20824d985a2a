package server

import "runtime"

// A task is a request in a goroutine of its own.

// startTask moves the request that x declined to a goroutine, which takes over its reservation.
func (c *conn) startTask(x *call, body []byte) error {
	if err := c.server.requests.raise(&c.reserved, int64(len(body))+taskOverhead); err != nil {
		return err
	}
	task := c.server.newCall(c)
	task.begin(x.header, x.keyspace)
	task.body = append(task.body[:0], body...)
	task.statement = x.statement
	task.reserved, c.reserved = c.reserved, 0
	select {
	case c.slots <- struct{}{}:
	default:
		c.flush()
		c.slots <- struct{}{}
	}
	c.tasks.Add(1)
	go c.runTask(task)
	return nil
}

func (c *conn) runTask(x *call) {
	defer c.tasks.Done()
	s := c.server

	// No reply is built while the client is behind with reading, or has gone.
	c.running <- struct{}{}
	if c.out.awaitRoom() {
		s.running <- struct{}{}
		x.run(x.body, false)
		<-s.running
	}
	s.requests.release(x.reserved)
	c.parked.add(x.parked, x.position)
	mustWrite := c.out.enqueue(x.ready)
	s.recycle(x)
	<-c.running
	<-c.slots

	if mustWrite {
		if len(c.slots) > 0 {
			runtime.Gosched() // Let the tasks that can run add their replies to this write.
		}
		c.out.write()
	}
}
