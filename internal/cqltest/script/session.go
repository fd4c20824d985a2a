package script

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/backend"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
	"github.com/ebbdb/ebb/internal/wire"
	"github.com/ebbdb/ebb/internal/wire/client"
)

// Options says how a session treats its server.
type Options struct {
	Version wire.Version // zero: v5
	// ServerTime moves time with ADVANCE CLOCK. Otherwise each request carries now_in_seconds.
	ServerTime bool
	// Flush obeys @flush and @compact, which only Ebb can.
	Flush bool
	// KeepPrepared prepares a statement again only when the server asks, as a driver does.
	KeepPrepared bool
	// KeepKeyspace leaves the keyspace behind. To drop one, Cassandra flushes every table that it has.
	KeepKeyspace bool
	// Keyspace names the case's keyspace. Empty means NewKeyspace.
	Keyspace string
}

// Session runs the steps of one case, on a connection and in a keyspace of its own.
type Session struct {
	opts     Options
	conn     *client.Conn
	now      int64
	prepared map[string]*client.Prepared
}

// NewKeyspace makes up a name as long as the recorder's, so that long messages are cut alike.
func NewKeyspace() string { return "c" + strings.ToLower(rand.Text()[:12]) }

// Open connects to a server and creates the keyspace.
func Open(address string, opts Options) (*Session, error) {
	if opts.Keyspace == "" {
		opts.Keyspace = NewKeyspace()
	}
	conn, err := client.Dial(address, client.Options{Version: opts.Version})
	if err != nil {
		return nil, err
	}
	// Time starts an hour ahead, so that nothing expires by the server's own clock meanwhile.
	s := &Session{opts: opts, conn: conn, now: time.Now().Unix() + 3600, prepared: map[string]*client.Prepared{}}
	err = s.do("CREATE KEYSPACE $ks WITH replication = {'class':'SimpleStrategy','replication_factor':1}")
	if err == nil {
		err = s.do("USE $ks")
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return s, nil
}

// Close drops the keyspace and disconnects.
func (s *Session) Close() error {
	if s.opts.KeepKeyspace {
		return s.conn.Close()
	}
	return errors.Join(s.do("DROP KEYSPACE IF EXISTS $ks"), s.conn.Close())
}

func (s *Session) expand(text string) string { return strings.ReplaceAll(text, "$ks", s.opts.Keyspace) }

func (s *Session) do(text string) error {
	if _, err := s.conn.Query(s.expand(text), client.Params{}); err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	return nil
}

func (s *Session) wait(seconds int) error {
	if s.now += int64(seconds); !s.opts.ServerTime || seconds == 0 {
		return nil
	}
	return s.do("ADVANCE CLOCK BY " + strconv.Itoa(seconds))
}

// Run runs a step. A refusal is an answer; an error means that the case cannot go on.
func (s *Session) Run(step Step) (Answer, error) {
	a := Answer{keyspace: s.opts.Keyspace}
	switch word, rest, _ := strings.Cut(step.Text, " "); word {
	case "@wait":
		seconds, err := strconv.Atoi(rest)
		if err != nil {
			return a, err
		}
		return a, s.wait(seconds)
	case "@flush", "@compact":
		if !s.opts.Flush {
			return a, nil
		}
		return a, s.do(strings.ToUpper(word[1:]) + " $ks")
	}
	if !s.opts.KeepPrepared {
		clear(s.prepared)
	}
	result, err := s.send(step, nil, &a)
	if err := s.wait(step.Pause); err != nil {
		return a, err
	}
	for err == nil {
		a.Kind, a.Change, a.Columns = result.Kind, result.Change, result.Columns
		a.Rows, a.Pages = append(a.Rows, result.Rows...), append(a.Pages, len(result.Rows))
		if len(result.PagingState) == 0 {
			return a, nil
		}
		if len(a.Pages) > pageLimit {
			a.Err = &cqlerr.Error{Code: cqlerr.Server, Message: "the pages do not end"}
			return a, nil
		}
		result, err = s.send(step, result.PagingState, &a)
	}
	if errors.As(err, &a.Err) {
		return a, nil
	}
	return a, err
}

// pageLimit is more pages than any case needs.
const pageLimit = 5000

// send makes a request, and again if the server has forgotten a prepared statement.
func (s *Session) send(step Step, pagingState []byte, a *Answer) (*client.Result, error) {
	params, err := s.params(step)
	if err != nil {
		return nil, err
	}
	params.PagingState = pagingState
	for tries := 1; ; tries++ {
		result, err := s.request(step, params, a)
		if result != nil {
			a.Warnings = append(a.Warnings, result.Warnings...)
		}
		var refusal *cqlerr.Error
		if !errors.As(err, &refusal) || refusal.Code != cqlerr.Unprepared || tries == 5 {
			return result, err
		}
		clear(s.prepared)
	}
}

func (s *Session) params(step Step) (client.Params, error) {
	p := client.Params{PageSize: step.Page, Now: s.now, HasNow: !s.opts.ServerTime}
	if step.Timestamp != nil {
		p.Timestamp, p.HasTimestamp = *step.Timestamp, true
	}
	if step.Consistency == "" {
		return p, nil
	}
	for level := backend.Any; level <= backend.LocalOne; level++ {
		if level.String() == step.Consistency {
			p.Consistency, p.ConsistencyAny = level, level == backend.Any
			return p, nil
		}
	}
	return p, fmt.Errorf("unknown consistency level %s", step.Consistency)
}

func (s *Session) request(step Step, params client.Params, a *Answer) (*client.Result, error) {
	if kind, ok := strings.CutPrefix(step.Text, "@batch "); ok {
		entries := make([]client.BatchEntry, len(step.Entries))
		for i, entry := range step.Entries {
			var err error
			if entries[i], err = s.bind(entry, &Answer{}); err != nil {
				return nil, err
			}
		}
		return s.conn.Batch(backend.BatchKind(slices.Index([]string{"LOGGED", "UNLOGGED", "COUNTER"}, kind)), entries, params)
	}
	bound, err := s.bind(step, a)
	switch {
	case err != nil:
		return nil, err
	case bound.Prepared == nil:
		return s.conn.Query(bound.Text, params)
	}
	params.Values, params.SkipMetadata = bound.Values, true
	return s.conn.Execute(bound.Prepared, params)
}

// bind prepares a statement if it has values, and encodes them.
func (s *Session) bind(step Step, a *Answer) (bound client.BatchEntry, err error) {
	if step.Bind == nil {
		return client.BatchEntry{Text: s.expand(step.Text)}, nil
	}
	if bound.Prepared = s.prepared[step.Text]; bound.Prepared == nil {
		if bound.Prepared, err = s.conn.Prepare(s.expand(step.Text)); err != nil {
			return bound, err
		}
		s.prepared[step.Text], a.Prepared = bound.Prepared, bound.Prepared
	}
	bound.Values = make([]backend.Value, len(step.Bind))
	for i, value := range step.Bind {
		t := types.Blob
		if i < len(bound.Prepared.Variables) {
			t = bound.Prepared.Variables[i].Type
		}
		if bound.Values[i].Unset = isUnset(value); !bound.Values[i].Unset {
			if bound.Values[i].Bytes, err = Encode(t, value); err != nil {
				return bound, fmt.Errorf("@bind: %w", err)
			}
		}
	}
	return bound, nil
}
