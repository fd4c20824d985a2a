package restrict

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/ebbdb/ebb/internal/schema"
	"github.com/ebbdb/ebb/internal/types"
)

// Analyzer is the set of differences between strings that a storage-attached index ignores. It
// applies to what is indexed, to what is looked up, and to the check of each hit. Zero ignores none.
type Analyzer uint8

const (
	lowerCase Analyzer = 1 << iota // 'case_sensitive': false
	normalize                      // 'normalize': true
	foldASCII                      // 'ascii': true
)

// TermType returns the type of the values that an index looks up; for entries, of the map's values.
func TermType(index *schema.Index) *types.Type {
	switch t := index.Column.Type; index.Target {
	case schema.TargetKeys:
		return t.Key
	case schema.TargetValues, schema.TargetEntries:
		return t.Elem
	default:
		return t
	}
}

// AnalyzerOf returns the analyzer that an index's options ask for.
func AnalyzerOf(index *schema.Index) Analyzer {
	if len(index.Options) == 0 || index.Target == schema.TargetEntries || !TermType(index).IsString() {
		return 0
	}
	var a Analyzer
	if strings.EqualFold(index.Options["case_sensitive"], "false") {
		a |= lowerCase
	}
	if strings.EqualFold(index.Options["normalize"], "true") {
		a |= normalize
	}
	if strings.EqualFold(index.Options["ascii"], "true") {
		a |= foldASCII
	}
	return a
}

// Apply returns the form in which text is compared. It leaves text unchanged.
func (a Analyzer) Apply(text []byte) []byte {
	if a == 0 || len(text) == 0 {
		return text
	}
	if a&lowerCase != 0 {
		text = bytes.ToLower(text)
	}
	if a&normalize != 0 {
		text = norm.NFC.Bytes(text)
	}
	if a&foldASCII != 0 {
		text = foldToASCII(text)
	}
	return text
}

// foldToASCII replaces each character that has a counterpart in ASCII, such as é or ß, with it.
func foldToASCII(text []byte) []byte {
	folded := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			folded = append(folded, byte(r))
		} else {
			folded = append(folded, asciiCounterpart(r)...)
		}
	}
	return folded
}

// undecomposed spells in ASCII the characters that Unicode does not decompose into it.
var undecomposed = map[rune]string{
	'Æ': "AE", 'æ': "ae", 'Ð': "D", 'ð': "d", 'Đ': "D", 'đ': "d", 'Ħ': "H", 'ħ': "h", 'ı': "i", 'ĸ': "q",
	'Ł': "L", 'ł': "l", 'Ŋ': "N", 'ŋ': "n", 'Ø': "O", 'ø': "o", 'Œ': "OE", 'œ': "oe", 'ẞ': "SS", 'ß': "ss",
	'Þ': "TH", 'þ': "th", 'Ŧ': "T", 'ŧ': "t",
	'‘': "'", '’': "'", '‚': "'", '‹': "'", '›': "'", '“': `"`, '”': `"`, '„': `"`, '«': `"`, '»': `"`,
	'‐': "-", '‒': "-", '–': "-", '—': "-",
}

func asciiCounterpart(r rune) string {
	var plain strings.Builder
	for _, part := range norm.NFKD.String(string(r)) {
		switch spelled, ok := undecomposed[part]; {
		case ok:
			plain.WriteString(spelled)
		case part < utf8.RuneSelf && part != ' ':
			plain.WriteRune(part)
		case plain.Len() == 0 || !unicode.Is(unicode.Mn, part):
			return string(r)
		}
	}
	return plain.String()
}
