// Package client connects the tools to Ebb or Cassandra through the Apache Go driver. It owns login,
// TLS, retries, raw values, and finding out the server's schema and what its version can report.
package client

import (
	"context"
	"crypto/tls"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/types"
)

const (
	connectTimeout = 10 * time.Second
	// requestTimeout is longer than any of Cassandra's own, so that the server's error comes first.
	requestTimeout = 30 * time.Second
)

// Config says how to reach a server.
type Config struct {
	// Host is HOST:PORT, or HOST for port 9042. The other nodes of its datacenter are found from it.
	Host string
	// User is empty where there is no login.
	User, Password string
	// TLS is nil for a plain connection.
	TLS *tls.Config
	// Dialer is nil for the driver's own.
	Dialer gocql.Dialer
}

// Server is what a server says of itself.
type Server struct {
	Ebb bool
	// Version is the release of Cassandra that it is, or answers as.
	Version     string
	Partitioner string
	major       int
	protocol    uint32
}

// TakesNow reports whether a request can carry now_in_seconds, which came with protocol v5. Under an
// earlier one, which a proxy may impose on any release, the driver silently leaves it out.
func (s Server) TakesNow() bool { return s.protocol >= 5 }

// Describes reports whether the server runs DESCRIBE.
func (s Server) Describes() bool { return s.major >= 4 }

// ReportsElements reports whether TTL() and WRITETIME() work on what is not frozen.
func (s Server) ReportsElements() bool { return s.major >= 5 }

func (s Server) String() string {
	if s.Ebb {
		return "Ebb"
	}
	return "Cassandra " + s.Version
}

// Client is a session that works at LOCAL_QUORUM. It is safe for concurrent use.
type Client struct {
	Session *gocql.Session
	Server  Server
	Host    string
}

// Connect logs in and finds out what the server is. The caller closes the client.
func Connect(ctx context.Context, config Config) (*Client, error) {
	cluster := gocql.NewCluster(config.Host)
	cluster.Consistency = gocql.LocalQuorum
	cluster.Timeout, cluster.ConnectTimeout = requestTimeout, connectTimeout
	cluster.ReconnectInterval = time.Second
	cluster.WriteCoalesceWaitTime = 0
	cluster.Dialer = config.Dialer
	cluster.Metadata.CacheMode = gocql.Disabled
	if config.User != "" {
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: config.User, Password: config.Password}
	}
	if config.TLS != nil {
		cluster.SslOpts = &gocql.SslOptions{Config: config.TLS, EnableHostVerification: true}
	}
	local := &localDatacenter{}
	cluster.HostFilter = local
	protocol := &protocolInUse{}
	cluster.FrameHeaderObserver = protocol
	session, err := cluster.CreateSession()
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", config.Host, err)
	}
	c := &Client{Session: session, Host: config.Host}
	if err := c.identify(ctx); err != nil {
		c.Close()
		return nil, fmt.Errorf("%s: %w", config.Host, err)
	}
	c.Server.protocol = protocol.Load()
	return c, nil
}

// protocolInUse holds the version of the latest reply, since the driver does not say what it agreed on.
type protocolInUse struct{ atomic.Uint32 }

func (p *protocolInUse) ObserveFrameHeader(_ context.Context, header gocql.ObservedFrameHeader) {
	const replyBit = 0x80
	p.Store(uint32(header.Version) &^ replyBit)
}

func (c *Client) identify(ctx context.Context) error {
	rows, err := c.Select(ctx, "SELECT cluster_name, release_version, partitioner FROM system.local WHERE key = 'local'")
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return errNoLocalRow
	}
	c.Server = Server{Ebb: string(rows[0][0]) == "Ebb", Version: string(rows[0][1]), Partitioner: string(rows[0][2])}
	major, _, _ := strings.Cut(c.Server.Version, ".")
	if c.Server.major, err = strconv.Atoi(major); err != nil || c.Server.major < 3 {
		return fmt.Errorf("the server's version is %q, and the tools need Cassandra 3.0 or later", c.Server.Version)
	}
	return nil
}

// Close ends the session.
func (c *Client) Close() { c.Session.Close() }

// Now returns the time by the server's clock, which judges expiry and may be a test's.
func (c *Client) Now(ctx context.Context) (time.Time, error) {
	rows, err := c.Select(ctx, "SELECT toUnixTimestamp(now()) FROM system.local WHERE key = 'local'")
	if err != nil {
		return time.Time{}, err
	}
	if len(rows) == 0 {
		return time.Time{}, errNoLocalRow
	}
	return time.UnixMilli(types.Int64(rows[0][0])), nil
}

// Exec runs a statement once.
func (c *Client) Exec(ctx context.Context, statement string) error {
	return c.Session.Query(statement).ExecContext(ctx)
}

// Select returns the whole of a small result as serialized values, with retries.
func (c *Client) Select(ctx context.Context, statement string, values ...any) ([][][]byte, error) {
	return ReadAll(ctx, c.Session.Query(statement, values...))
}
