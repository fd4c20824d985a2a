package server

import "net"

type conn struct{ nc net.Conn }

func newConn(_ *Server, nc net.Conn) *conn { return &conn{nc} }

func (c *conn) serve()     { c.abort() }
func (c *conn) interrupt() { c.abort() }
func (c *conn) abort()     { _ = c.nc.Close() }
