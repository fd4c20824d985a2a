package gen

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/types"
)

func TestSeedDecidesTheCase(t *testing.T) {
	if !reflect.DeepEqual(Case(1, 2, 500), Case(1, 2, 500)) {
		t.Error("one seed gave two cases")
	}
	if reflect.DeepEqual(Case(1, 2, 500), Case(1, 3, 500)) {
		t.Error("two numbers gave one case")
	}
}

func TestCasesCoverTheLanguage(t *testing.T) {
	var all strings.Builder
	for number := range uint64(10) {
		for _, a := range Case(1, number, 4000) {
			all.WriteString(a.String())
		}
	}
	features := []string{
		"frozen<", "tuple<", "vector<", "CREATE TYPE u", "ALTER TYPE u", " STATIC", " DESC", "USING 'sai'", "(KEYS(", " RENAME ", "DESCRIBE",
		"DISTINCT", "GROUP BY", "ORDER BY", "PER PARTITION LIMIT", "ALLOW FILTERING", "CONTAINS KEY", "token(", "CAST(", "avg(", "maxwritetime(",
		"SELECT JSON", "DEFAULT UNSET", "from_json(", "IF NOT EXISTS USING", "BEGIN COUNTER BATCH", "@batch LOGGED", `"UNSET"`,
		"@pause", "@wait", "@flush", "@compact", "@consistency SERIAL",
	}
	for _, native := range types.Natives() {
		features = append(features, " "+native.Kind.String()+",")
	}
	for _, feature := range features {
		if !strings.Contains(all.String(), feature) {
			t.Errorf("no statement has %q", feature)
		}
	}
}
