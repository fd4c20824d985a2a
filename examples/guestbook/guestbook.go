package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/retention"
)

const (
	createKeyspace = `CREATE KEYSPACE IF NOT EXISTS guestbook WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`
	createPosts    = `CREATE TABLE IF NOT EXISTS guestbook.posts (book text, id timeuuid, author text, body text, PRIMARY KEY (book, id))
		WITH CLUSTERING ORDER BY (id DESC) AND default_time_to_live = 86400`

	postsPerMinute = 5
	sessionCookie  = "session"
)

type visitor struct{ Name string }

type guestbook struct {
	cql      *gocql.Session
	sessions *retention.Sessions[visitor]
	limiter  *retention.Limiter
	leases   *retention.Leases
	tallies  *retention.Fenced[tally]
}

func openGuestbook(ctx context.Context, cql *gocql.Session, options retention.Options) (*guestbook, error) {
	for _, statement := range []string{createKeyspace, createPosts} {
		if err := cql.Query(statement).ExecContext(ctx); err != nil {
			return nil, err
		}
	}
	db, err := retention.New(cql, "guestbook", options)
	if err != nil {
		return nil, err
	}
	g := &guestbook{cql: cql}
	var errs [4]error
	g.sessions, errs[0] = retention.OpenSessions[visitor](ctx, db, "sessions", retention.MustTTL(30*time.Minute))
	g.limiter, errs[1] = retention.OpenLimiter(ctx, db, "limits", postsPerMinute, time.Minute)
	g.leases, errs[2] = retention.OpenLeases(ctx, db, "leases", retention.MustTTL(10*time.Second))
	g.tallies, errs[3] = retention.OpenFenced[tally](ctx, db, "tallies")
	return g, errors.Join(errs[:]...)
}

func (g *guestbook) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /login", handler(g.login))
	mux.Handle("POST /logout", handler(g.logout))
	mux.Handle("POST /posts", handler(g.post))
	mux.Handle("GET /posts", handler(g.latest))
	mux.Handle("GET /tally", handler(g.showTally))
	return http.MaxBytesHandler(mux, 4<<10)
}

type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch err := h(w, r); {
	case errors.Is(err, retention.ErrNotFound), errors.Is(err, http.ErrNoCookie):
		http.Error(w, "log in first", http.StatusUnauthorized)
	case err != nil:
		slog.Error("a request failed", "path", r.URL.Path, "error", err)
		http.Error(w, "try again later", http.StatusServiceUnavailable)
	}
}

// login takes the visitor's word for who they are.
func (g *guestbook) login(w http.ResponseWriter, r *http.Request) error {
	name := r.FormValue("name")
	if name == "" {
		http.Error(w, "give a name", http.StatusBadRequest)
		return nil
	}
	id, err := g.sessions.Create(r.Context(), visitor{name})
	if err == nil {
		http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: id, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	}
	return err
}

func (g *guestbook) logout(_ http.ResponseWriter, r *http.Request) error {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return err
	}
	return g.sessions.Delete(r.Context(), cookie.Value)
}

func (g *guestbook) post(w http.ResponseWriter, r *http.Request) error {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return err
	}
	who, err := g.sessions.Get(r.Context(), cookie.Value)
	if err != nil {
		return err
	}
	body := r.FormValue("body")
	if body == "" {
		http.Error(w, "give a body, of up to 4 KB", http.StatusBadRequest)
		return nil
	}
	decision, err := g.limiter.Allow(r.Context(), who.Name)
	if err != nil {
		return err
	}
	if !decision.Allowed {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(decision.RetryAfter.Seconds()))))
		http.Error(w, "too many posts", http.StatusTooManyRequests)
		return nil
	}
	return g.cql.Query(`INSERT INTO guestbook.posts (book, id, author, body) VALUES ('main', now(), ?, ?)`, who.Name, body).ExecContext(r.Context())
}

func (g *guestbook) latest(w http.ResponseWriter, r *http.Request) error {
	posts, err := g.cql.Query(`SELECT author, body FROM guestbook.posts WHERE book = 'main' LIMIT 20`).IterContext(r.Context()).SliceMap()
	if err != nil {
		return err
	}
	return reply(w, posts)
}

func (g *guestbook) showTally(w http.ResponseWriter, r *http.Request) error {
	counts, err := g.tallies.Get(r.Context(), tallyJob)
	if errors.Is(err, retention.ErrNotFound) {
		counts = tally{}
	} else if err != nil {
		return err
	}
	return reply(w, counts)
}

func reply(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}
