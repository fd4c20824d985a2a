// Guestbook is a small web service on an embedded Ebb. Visitors have sliding sessions, their posts are
// rate-limited and last a day, and whichever instance holds a lease keeps a tally of them.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb"
	"github.com/ebbdb/ebb/retention"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the address for HTTP")
	data := flag.String("data", "", "the embedded database's directory (default: in memory)")
	join := flag.String("join", "", "use the database at this address, such as another instance's, and embed none")
	flag.Parse()
	if err := run(*listen, *data, *join); err != nil {
		slog.Error("stopped", "error", err)
		os.Exit(1)
	}
}

func run(listen, data, database string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if database == "" {
		var db *ebb.DB
		if db, database, err = embed(data); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
	} else if data != "" {
		return errors.New("give -data or -join, not both")
	}
	session, err := gocql.NewCluster(database).CreateSession()
	if err != nil {
		return err
	}
	defer session.Close()
	book, err := openGuestbook(ctx, session, retention.Options{Logger: slog.Default()})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return err
	}
	slog.Info("serving", "http", listener.Addr(), "database", database)

	server := &http.Server{Handler: book.routes(), ReadTimeout: 10 * time.Second}
	var background sync.WaitGroup
	background.Go(func() { book.keepTally(ctx, 2*time.Second) })
	background.Go(func() {
		<-ctx.Done()
		_ = server.Shutdown(context.Background())
	})
	err = server.Serve(listener)
	stop()
	background.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// embed opens a database in this process, and serves it on a free loopback port.
func embed(dir string) (db *ebb.DB, address string, err error) {
	if dir == "" {
		db, err = ebb.OpenInMemory(nil)
	} else {
		db, err = ebb.Open(dir, nil)
	}
	if err != nil {
		return nil, "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", errors.Join(err, db.Close())
	}
	go func() {
		if err := db.Serve(listener); err != nil {
			slog.Error("the database stopped serving", "error", err)
		}
	}()
	return db, listener.Addr().String(), nil
}
