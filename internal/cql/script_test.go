package cql

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for script, want := range map[string][]string{
		"":                               nil,
		";; -- nothing":                  nil,
		"\ufeffUSE a;\r\n\r\n  USE b ;":  {"1:0 USE a;", "3:2 USE b ;"},
		"/* é; */ USE a; USE -- ;\n b;":  {"1:9 USE a;", "1:16 USE -- ;\n b;"},
		`a ';' ";" $$;$$; b // the last`: {`1:0 a ';' ";" $$;$$;`, "1:17 b (incomplete)"},
		"a 'open;\nb;":                   {"1:0 a 'open;\nb; (incomplete)"},

		"begin batch insert; update; apply batch; insert;": {"1:0 begin batch insert; update; apply batch;", "1:41 insert;"},
		"BEGIN BATCH INSERT;\n":                            {"1:0 BEGIN BATCH INSERT; (incomplete)"},
		"BEGIN BATCH INSERT;\nSELECT;":                     {"1:0 BEGIN BATCH INSERT;", "2:0 SELECT;"},

		"CONSISTENCY ALL\nDESC t\nCOPY t\nTO 'a;b';\nexit": {
			"1:0 CONSISTENCY ALL (command)", "2:0 DESC t", "3:0 COPY t\nTO 'a;b'; (command)", "5:0 exit (command)",
		},
	} {
		var got []string
		for _, p := range Split(script) {
			shown := fmt.Sprintf("%d:%d %s", p.Line, p.Column, p.Text)
			if !p.Complete {
				shown += " (incomplete)"
			}
			if p.Command {
				shown += " (command)"
			}
			got = append(got, shown)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", script, got, want)
		}
	}
}

func TestErrorsOfAPieceHavePositionsInTheScript(t *testing.T) {
	pieces := Split("USE a;\nUSE b; USE 1;\n  USE\n 2;")
	for i, want := range []string{"line 2:11 ", "line 4:1 "} {
		if _, err := pieces[2+i].Parse(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want an error at %s", pieces[2+i].Text, err, want)
		}
	}
}

func TestLexemes(t *testing.T) {
	const text = `Using /* ttl */ TTL "ttl" 'ttl', row_ttl(`
	var found []string
	for _, l := range Lexemes(text) {
		if l.Is("ttl") || l.Is(",") || l.Is("row_ttl") {
			found = append(found, text[l.Start():l.End()])
		}
	}
	if want := []string{"TTL", ",", "row_ttl"}; !slices.Equal(found, want) {
		t.Errorf("got %q, want %q", found, want)
	}
}
