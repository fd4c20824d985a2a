package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/ebbtest"
	"github.com/ebbdb/ebb/retention"
)

// serverClock makes the library's time the test server's.
type serverClock struct{ *ebbtest.Server }

func (serverClock) AfterFunc(d time.Duration, f func()) func() bool { return time.AfterFunc(d, f).Stop }

type browser struct {
	*testing.T
	book    *guestbook
	cookies []*http.Cookie
}

func visit(t *testing.T, address string, clock retention.Clock) *browser {
	session, err := gocql.NewCluster(address).CreateSession()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	book, err := openGuestbook(t.Context(), session, retention.Options{Clock: clock})
	if err != nil {
		t.Fatal(err)
	}
	return &browser{T: t, book: book}
}

func (b *browser) expect(request string, status int, body string) {
	b.Helper()
	method, target, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	for _, cookie := range b.cookies {
		r.AddCookie(cookie)
	}
	b.book.routes().ServeHTTP(w, r)
	if cookies := w.Result().Cookies(); len(cookies) > 0 {
		b.cookies = cookies
	}
	if got := strings.TrimSpace(w.Body.String()); w.Code != status || got != body {
		b.Fatalf("%s: got %d %s, want %d %s", request, w.Code, got, status, body)
	}
}

func TestVisit(t *testing.T) {
	server := ebbtest.Start(t)
	b := visit(t, server.Addr(), serverClock{server})
	b.expect("POST /posts?body=hi", 401, "log in first")
	b.expect("POST /login", 400, "give a name")
	b.expect("POST /login?name=ann", 200, "")
	for range postsPerMinute {
		b.expect("POST /posts?body=hi", 200, "")
	}
	b.expect("POST /posts?body=hi", 429, "too many posts")

	server.Advance(30 * time.Minute)
	b.expect("POST /posts?body=back", 200, "")
	server.Advance(24*time.Hour - time.Minute)
	b.expect("GET /posts", 200, `[{"author":"ann","body":"back"}]`)
	b.expect("POST /posts?body=hi", 401, "log in first")

	b.expect("POST /login?name=ann", 200, "")
	b.expect("POST /logout", 200, "")
	b.expect("POST /posts?body=hi", 401, "log in first")
}

func TestOneInstanceKeepsTheTally(t *testing.T) {
	db, address, err := embed(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	first, second := visit(t, address, nil), visit(t, address, nil)
	first.expect("GET /tally", 200, "{}")
	first.expect("POST /login?name=ann", 200, "")

	for _, turn := range []struct {
		leader, other *browser
		want          string
	}{{first, second, `{"ann":1}`}, {second, first, `{"ann":2}`}} {
		first.expect("POST /posts?body=hi", 200, "")
		ctx, stop := context.WithCancel(t.Context())
		ticks, stopped := make(chan time.Time), make(chan error)
		go func() { stopped <- turn.leader.book.lead(ctx, ticks) }()
		select {
		case ticks <- time.Time{}: // taken once the first count is stored
		case err := <-stopped:
			t.Fatal(err)
		}
		turn.other.expect("GET /tally", 200, turn.want)
		if _, err := turn.other.book.leases.TryAcquire(ctx, tallyJob); !errors.Is(err, retention.ErrHeld) {
			t.Errorf("the other instance got %v", err)
		}
		stop()
		if err := <-stopped; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}
