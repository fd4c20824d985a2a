package types

import "testing"

// The tokens were recorded from Cassandra 5.0.9. The keys have high bytes in tails of every shape.
func TestTokenIsCassandras(t *testing.T) {
	for key, want := range map[string]int64{
		"f0":                                 -1694091299808217330,
		"f0e3d6c9bcafa2":                     -199715004920194255,
		"f0e3d6c9bcafa295":                   844886252360525765,
		"f0e3d6c9bcafa29588":                 6470792065389662094,
		"f0e3d6c9bcafa295887b6e6154473a":     3777861520676110942,
		"f0e3d6c9bcafa295887b6e6154473a2d":   7610091727225146169,
		"f0e3d6c9bcafa295887b6e6154473a2d20": -8704268952261727275,
		"f0e3d6c9bcafa295887b6e6154473a2d201306f9ecdfd2c5b8ab9e9184776a":     3979756700126677600,
		"f0e3d6c9bcafa295887b6e6154473a2d201306f9ecdfd2c5b8ab9e9184776a5d50": 6809816987271838587,
	} {
		if got := Token(must(Blob.Parse(key))); got != want {
			t.Errorf("token of %s: got %d, want %d", key, got, want)
		}
	}
}
