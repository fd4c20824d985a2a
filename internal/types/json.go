package types

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// JSONKind tells JSON's values apart.
type JSONKind uint8

// The kinds of JSON value.
const (
	JSONNull JSONKind = iota
	JSONBoolean
	JSONInteger
	JSONFloat
	JSONString
	JSONArray
	JSONObject
)

// JSON is a decoded JSON value.
type JSON struct {
	Kind  JSONKind
	Text  string   // a string's content; a number or boolean as written
	Keys  []string // an object's keys, in order of first appearance
	Items []JSON   // an array's elements, or an object's values, one for each key
}

const maxJSONDepth = 1000

// ParseJSON decodes the first JSON value in text. The error's message is the decoder's alone, for the caller to wrap.
func ParseJSON(text string) (JSON, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	j, err := readJSON(decoder, maxJSONDepth)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return JSON{}, errors.New("unexpected end of input")
	}
	return j, err
}

func readJSON(decoder *json.Decoder, depth int) (JSON, error) {
	token, err := decoder.Token()
	if err != nil {
		return JSON{}, err
	}
	switch token := token.(type) {
	case bool:
		return JSON{Kind: JSONBoolean, Text: strconv.FormatBool(token)}, nil
	case string:
		return JSON{Kind: JSONString, Text: token}, nil
	case json.Number:
		if isInteger(string(token)) {
			return JSON{Kind: JSONInteger, Text: string(token)}, nil
		}
		return JSON{Kind: JSONFloat, Text: string(token)}, nil
	case json.Delim:
		if depth == 0 {
			return JSON{}, fmt.Errorf("nested more than %d levels deep", maxJSONDepth)
		}
		return readJSONItems(decoder, token == '{', depth-1)
	default:
		return JSON{}, nil
	}
}

// readJSONItems reads the rest of an array or object. The decoder checks the punctuation.
func readJSONItems(decoder *json.Decoder, isObject bool, depth int) (JSON, error) {
	var items []JSON
	for decoder.More() {
		item, err := readJSON(decoder, depth)
		if err != nil {
			return JSON{}, err
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil {
		return JSON{}, err
	}
	if !isObject {
		return JSON{Kind: JSONArray, Items: items}, nil
	}
	object := newJSONObject()
	for ; len(items) >= 2; items = items[2:] {
		object.put(items[0].Text, items[1])
	}
	return object.JSON, nil
}

// jsonObject builds an object in which a repeated key keeps its place and takes the later value.
type jsonObject struct {
	JSON
	index map[string]int
}

func newJSONObject() jsonObject { return jsonObject{JSON{Kind: JSONObject}, map[string]int{}} }

func (o *jsonObject) put(key string, value JSON) {
	if i, ok := o.index[key]; ok {
		o.Items[i] = value
		return
	}
	o.index[key] = len(o.Keys)
	o.Keys, o.Items = append(o.Keys, key), append(o.Items, value)
}

// WithIdentifierKeys returns an object with its keys read as CQL identifiers: lower-cased unless in
// double quotes. As in Cassandra, keys that change move to the end and win over those that do not.
func (j JSON) WithIdentifierKeys() JSON {
	object := newJSONObject()
	for _, changed := range []bool{false, true} {
		for i, key := range j.Keys {
			name := strings.ToLower(key)
			if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
				name = key[1 : len(key)-1]
			}
			if (name != key) == changed {
				object.put(name, j.Items[i])
			}
		}
	}
	return object.JSON
}

// String returns the value as Cassandra writes it in messages, such as "{a=[1, 2]}".
func (j JSON) String() string {
	var s strings.Builder
	j.write(&s)
	return s.String()
}

func (j JSON) write(s *strings.Builder) {
	switch j.Kind {
	case JSONNull:
		s.WriteString("null")
	case JSONFloat:
		s.WriteString(formatFloat(j.float(), 64))
	case JSONArray:
		j.writeItems(s, "[]")
	case JSONObject:
		j.writeItems(s, "{}")
	default:
		s.WriteString(j.Text)
	}
}

func (j JSON) writeItems(s *strings.Builder, brackets string) {
	s.WriteByte(brackets[0])
	for i, item := range j.Items {
		if i > 0 {
			s.WriteString(", ")
		}
		if j.Kind == JSONObject {
			s.WriteString(j.Keys[i] + "=")
		}
		item.write(s)
	}
	s.WriteByte(brackets[1])
}

// float returns a number as the nearest double, which for too large a one is infinity.
func (j JSON) float() float64 {
	f, _ := strconv.ParseFloat(j.Text, 64)
	return f
}

// fits reports whether j is an integer of at most so many bits.
func (j JSON) fits(bits int) bool {
	_, err := strconv.ParseInt(j.Text, 10, bits)
	return j.Kind == JSONInteger && err == nil
}

// javaClass names the value's class in Cassandra's messages.
func (j JSON) javaClass() string {
	switch {
	case j.fits(32):
		return "Integer"
	case j.fits(64):
		return "Long"
	}
	return [...]string{
		JSONNull: "null", JSONBoolean: "Boolean", JSONInteger: "BigInteger", JSONFloat: "Double",
		JSONString: "String", JSONArray: "ArrayList", JSONObject: "LinkedHashMap",
	}[j.Kind]
}
