package types

// OptionCustom is the protocol's option id for a type that is sent as its [Type.ClassName].
const OptionCustom uint16 = 0

// OptionID returns the type's id in the given version of the native protocol. It is OptionCustom for
// a vector, for duration before version 5, and for date, time, smallint and tinyint before version 4.
func (t *Type) OptionID(protocolVersion int) uint16 { panic("unimplemented") }

// ClassName returns the type as Cassandra's Java classes spell it, such as
// "org.apache.cassandra.db.marshal.ListType(org.apache.cassandra.db.marshal.Int32Type)".
func (t *Type) ClassName() string { panic("unimplemented") }

// NativeByClass returns the native type with the Java class name, with or without its package, or nil.
func NativeByClass(class string) *Type { panic("unimplemented") }

// String returns the type as CQL spells it, such as "frozen<map<text, int>>".
func (t *Type) String() string { panic("unimplemented") }

// QuoteIdentifier returns the name as CQL must spell it: in double quotes unless it is lower case and not reserved.
func QuoteIdentifier(name string) string { panic("unimplemented") }

// Equal reports whether two types are the same, frozenness included.
func (t *Type) Equal(other *Type) bool { panic("unimplemented") }

// IsCompatibleWith reports whether values written as previous can be read as t and keep their order.
func (t *Type) IsCompatibleWith(previous *Type) bool { panic("unimplemented") }

// IsValueCompatibleWith reports whether values written as previous can be read as t.
func (t *Type) IsValueCompatibleWith(previous *Type) bool { panic("unimplemented") }

// IsSerializationCompatibleWith reports whether a column dropped as previous can be added again as t.
func (t *Type) IsSerializationCompatibleWith(previous *Type) bool { panic("unimplemented") }

// Assignment says how well an expression fits a receiver. A better fit is greater.
type Assignment uint8

// The degrees of fit.
const (
	NotAssignable Assignment = iota
	WeaklyAssignable
	ExactMatch
)

// IsAssignable reports whether the expression fits at all.
func (a Assignment) IsAssignable() bool { return a != NotAssignable }

// TestAssignment says how well an expression of type t fits a receiver.
func (t *Type) TestAssignment(receiver *Type) Assignment { panic("unimplemented") }

// Validate checks that v is a value of the type. Null is valid. The error is a cqlerr Invalid whose
// message is that of Cassandra's MarshalException, as are the errors of Normalize, Parse and FromJSON.
func (t *Type) Validate(v []byte) error { panic("unimplemented") }

// Normalize validates a bound value and returns it with its sets and maps sorted and free of
// duplicates. It returns v itself, without allocating, if nothing has to change.
func (t *Type) Normalize(v []byte) ([]byte, error) { panic("unimplemented") }

// EmptyIsMeaningless reports whether Cassandra reads the empty value as null, as it does for int but not for text.
func (t *Type) EmptyIsMeaningless() bool { panic("unimplemented") }

// Compare returns the sign of a - b in Cassandra's order. Null counts as the empty value.
func (t *Type) Compare(a, b []byte) int { panic("unimplemented") }

// AppendKey appends the key encoding of v: never empty, no key is a prefix of another, and keys
// compare as bytes as the values do under Compare (the other way round if descending).
// The empty value comes first in both directions, as in Cassandra. Null counts as the empty value.
// The first byte of a key is never 0x00 or 0xFF, which leaves those to callers for bounds.
func (t *Type) AppendKey(dst, v []byte, descending bool) []byte { panic("unimplemented") }

// DecodeKey appends to dst the value whose key starts key, and returns the bytes after that key.
// Mind that an empty value appended to a nil dst is nil.
func (t *Type) DecodeKey(dst, key []byte, descending bool) (out, rest []byte, err error) {
	panic("unimplemented")
}

// SkipKey returns the bytes after the key that starts key.
func (t *Type) SkipKey(key []byte, descending bool) (rest []byte, err error) { panic("unimplemented") }

// KeyLosesSpelling reports whether the type has ordinary values that differ in bytes yet share a key,
// such as the decimals 1.0 and 1.00, so that DecodeKey may return another than was written.
func (t *Type) KeyLosesSpelling() bool { panic("unimplemented") }

// Parse returns the value of a native type that the text of a constant stands for: a string without
// its quotes, a number, a uuid, a boolean, a duration, or a blob's hex digits without "0x".
// Empty text gives the empty value where Cassandra allows it. Whether the kind of constant suits the type is the caller's check.
func (t *Type) Parse(text string) ([]byte, error) { panic("unimplemented") }

// Format returns v as Cassandra writes it in messages (AbstractType.getString): unquoted, blobs as bare hex.
func (t *Type) Format(v []byte) string { panic("unimplemented") }

// Literal returns v as a CQL literal.
func (t *Type) Literal(v []byte) string { panic("unimplemented") }

// AppendJSON appends v as to_json and SELECT JSON write it.
func (t *Type) AppendJSON(dst, v []byte) []byte { panic("unimplemented") }

// AppendJSONString appends s as a JSON string, quotes included.
func AppendJSONString(dst []byte, s string) []byte { panic("unimplemented") }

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

// ParseJSON decodes the first JSON value in text. The error's message is the decoder's alone, for the caller to wrap.
func ParseJSON(text string) (JSON, error) { panic("unimplemented") }

// String returns the value as Cassandra writes it in messages, such as "{a=[1, 2]}".
func (j JSON) String() string { panic("unimplemented") }

// WithIdentifierKeys returns an object with its keys read as CQL identifiers: lower-cased unless in double quotes.
func (j JSON) WithIdentifierKeys() JSON { panic("unimplemented") }

// FromJSON returns the value that j stands for; nil for JSON's null.
func (t *Type) FromJSON(j JSON) ([]byte, error) { panic("unimplemented") }

// Token returns the Murmur3 token of a partition key, as packed by AppendPartitionKey.
func Token(partitionKey []byte) int64 { panic("unimplemented") }

// AppendPartitionKey appends the key made of the values of the partition key's columns: a single
// value as it is, several in Cassandra's composite form. The caller checks that each is at most 65535 bytes.
func AppendPartitionKey(dst []byte, components ...[]byte) []byte { panic("unimplemented") }

// AppendComponent appends one value of a partition key that has several columns.
func AppendComponent(dst, component []byte) []byte { panic("unimplemented") }

// SplitPartitionKey appends to dst the values of the n columns in a partition key. They alias key.
func SplitPartitionKey(dst [][]byte, key []byte, n int) [][]byte { panic("unimplemented") }

// AppendCount starts a list, set or map of n elements or entries. Each element, or key then value,
// follows by AppendElement. A tuple or user type is its fields by AppendElement, with no count.
func AppendCount(dst []byte, n int) []byte { panic("unimplemented") }

// PutCount overwrites the count at the start of a collection, for a writer that learns it last.
func PutCount(collection []byte, n int) { panic("unimplemented") }

// AppendElement appends an element of a collection or a field of a tuple or user type; nil is null.
func AppendElement(dst, v []byte) []byte { panic("unimplemented") }

// Pack appends the list, set, map, tuple, user type or vector made of the elements, which for a map
// are keys and values in turn. Sets and maps are sorted and freed of duplicates (a map keeps the last value).
// It leaves elements unchanged.
func (t *Type) Pack(dst []byte, elements [][]byte) []byte { panic("unimplemented") }

// Unpack appends to dst the elements of v, as Elements yields them.
func (t *Type) Unpack(dst [][]byte, v []byte) [][]byte { panic("unimplemented") }

// Iterator walks the elements of a value without allocating. They alias the value.
type Iterator struct{}

// Elements iterates over a list, set or vector; over a map's keys and values in turn; or over the
// fields present in a tuple or user type, which may be fewer than it declares. Null has no elements.
//
//	for it := t.Elements(v); it.Next(); {
//		use(it.Value())
//	}
func (t *Type) Elements(v []byte) Iterator { panic("unimplemented") }

// Next moves to the next element and reports whether there is one.
func (it *Iterator) Next() bool { panic("unimplemented") }

// Value returns the current element; nil is null.
func (it *Iterator) Value() []byte { panic("unimplemented") }

// NextEntry moves past a map's next key and value and returns them.
func (it *Iterator) NextEntry() (key, value []byte, ok bool) { panic("unimplemented") }

// Count returns the number of elements of a list or set, or of entries of a map; 0 for null.
func Count(collection []byte) int { panic("unimplemented") }

// ElementAt returns the i-th element of a list, tuple, user type or vector, or nil if there is none.
func (t *Type) ElementAt(v []byte, i int) []byte { panic("unimplemented") }

// Lookup returns the value of a map under key, or the element of a set or list equal to key; nil if there is none.
func (t *Type) Lookup(v, key []byte) []byte { panic("unimplemented") }
