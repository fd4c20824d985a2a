package cql

import "strings"

// MaxShape is the most bytes of a statement that its shape keeps.
const MaxShape = 1024

// Shapes returns the text of each INSERT, UPDATE and DELETE in a write or a batch that parses,
// with ? for every constant and without comments, so that it holds none of a client's data.
func Shapes(text string) []string {
	var shapes []string
	for t := scan(text, 0); t.kind != endToken; {
		if !beginsWrite(t) {
			t = scan(text, t.end)
			continue
		}
		var shape string
		shape, t = scanShape(text, t)
		shapes = append(shapes, shape)
	}
	return shapes
}

// beginsWrite needs no context, as the words are reserved.
func beginsWrite(t token) bool { return t.is("insert") || t.is("update") || t.is("delete") }

// scanShape returns the shape of the statement that begins with t, and the token that ends it.
func scanShape(text string, t token) (string, token) {
	var shape strings.Builder
	for {
		if _, isConstant := t.constant(); isConstant {
			shape.WriteByte('?')
		} else {
			shape.WriteString(t.text)
		}
		end := t.end
		if t = scan(text, end); t.kind == endToken || t.kind == ';' || t.is("apply") || beginsWrite(t) {
			break
		}
		if t.start() > end {
			shape.WriteByte(' ')
		}
	}
	if shape.Len() > MaxShape {
		return strings.ToValidUTF8(shape.String()[:MaxShape], "") + "...", t
	}
	return shape.String(), t
}
