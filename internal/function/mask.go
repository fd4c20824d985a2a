package function

import (
	"crypto"
	_ "crypto/md5"  //nolint:gosec // mask_hash offers it, as in Cassandra; nothing of ours relies on it.
	_ "crypto/sha1" //nolint:gosec // Likewise.
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

func maskFunctions() []generic {
	number, text := fixed("int", types.Int), optional(fixed("text", types.Text))
	partial := []parameter{fixed("[text|varchar|ascii]", types.Text), number, number, text}
	return []generic{
		overOne("mask_null", anyType(), maskNull),
		overOne("mask_default", anyType(), maskDefault),
		{"mask_replace", []parameter{anyTypeOrReceiver(), {label: "any", sameAsFirst: true}}, maskReplace},
		{"mask_hash", []parameter{anyType(), text}, maskHash},
		{"mask_inner", partial, maskPart},
		{"mask_outer", partial, maskPart},
	}
}

func maskNull(name string, t *types.Type) *Function {
	return unary(name, t, t, func([]byte) []byte { return nil })
}

func maskDefault(name string, t *types.Type) *Function {
	return scalar(name, t, list(t), func([][]byte) ([]byte, error) {
		masked := maskedValue(t, maxValueSize)
		if masked == nil {
			return nil, cqlerr.Invalidf("The masked value of type %s would be over %d bytes", t, maxValueSize)
		}
		return masked, nil
	}).onRawValues()
}

// maxValueSize bounds a result that is not in proportion to the arguments.
const maxValueSize = 16 << 20

// maskedValue returns what stands for any value of the type, or nil if that is larger than limit.
func maskedValue(t *types.Type, limit int) []byte {
	switch t.Kind {
	case types.KindList, types.KindSet, types.KindMap:
		return types.AppendCount(nil, 0)
	case types.KindTuple, types.KindUser:
		var v []byte
		for _, field := range t.Fields {
			masked := maskedValue(field, limit-len(v))
			if masked == nil || len(v) > limit {
				return nil
			}
			v = types.AppendElement(v, masked)
		}
		return v
	case types.KindVector:
		masked := maskedValue(t.Elem, limit)
		if masked == nil || (len(masked)+1)*t.Dimension > limit {
			return nil
		}
		return t.Pack(nil, slices.Repeat([][]byte{masked}, t.Dimension))
	default:
		return maskedNative(t)
	}
}

func maskedNative(t *types.Type) []byte {
	switch t.Kind {
	case types.KindText, types.KindASCII:
		return []byte("****")
	case types.KindBlob:
		return []byte{}
	case types.KindDate:
		return types.AppendDate(nil, 0)
	case types.KindTimeUUID:
		return types.AppendMinTimeUUID(nil, 0)
	case types.KindDuration:
		return types.AppendDuration(nil, types.Period{})
	case types.KindInet:
		return make([]byte, 4)
	case types.KindVarint, types.KindDecimal:
		return converter(types.Int, t)(types.AppendInt(nil, 0))
	case types.KindUUID:
		return make([]byte, 16)
	default:
		return t.AppendInteger(nil, 0)
	}
}

func maskReplace(name string, args []*types.Type, _ *types.Type) (*Function, error) {
	return scalar(name, args[0], args, func(args [][]byte) ([]byte, error) { return args[1], nil }).onRawValues(), nil
}

func maskHash(name string, args []*types.Type, _ *types.Type) (*Function, error) {
	return scalar(name, types.Blob, list(args[0], types.Text)[:len(args)], func(args [][]byte) ([]byte, error) {
		algorithm := "SHA-256"
		if len(args) > 1 && args[1] != nil {
			algorithm = string(args[1])
		}
		hash, ok := hashNamed(algorithm)
		if !ok {
			return nil, cqlerr.Invalidf("Hash algorithm not found: %s", algorithm)
		}
		if args[0] == nil {
			return nil, nil
		}
		h := hash.New()
		h.Write(args[0])
		return h.Sum(nil), nil
	}).onRawValues(), nil
}

// hashNamed takes Java's names, which are Go's with or without the dash after SHA.
func hashNamed(name string) (crypto.Hash, bool) {
	name = strings.ToUpper(name)
	for _, hash := range []crypto.Hash{
		crypto.MD5, crypto.SHA1, crypto.SHA224, crypto.SHA256, crypto.SHA384, crypto.SHA512, crypto.SHA512_224,
		crypto.SHA512_256, crypto.SHA3_224, crypto.SHA3_256, crypto.SHA3_384, crypto.SHA3_512,
	} {
		if name == hash.String() || name == strings.Replace(hash.String(), "SHA-", "SHA", 1) {
			return hash, true
		}
	}
	return crypto.SHA1, name == "SHA"
}

// maskPart makes mask_inner and mask_outer. Like Java, they count in UTF-16 code units.
func maskPart(name string, args []*types.Type, _ *types.Type) (*Function, error) {
	t, inner := args[0], name == "mask_inner"
	return scalar(name, t, list(t, types.Int, types.Int, types.Text)[:len(args)], func(args [][]byte) ([]byte, error) {
		padding := []uint16{'*'}
		if len(args) > 3 && args[3] != nil {
			if padding = codeUnits(args[3]); len(padding) != 1 {
				return nil, cqlerr.Invalidf("The padding argument for function %s.%s should be single-character, "+
					"but '%s' has %d characters.", keyspace, name, args[3], len(padding))
			}
		}
		if len(args[0]) == 0 {
			return args[0], nil
		}
		if t.Kind == types.KindASCII && padding[0] > 0x7F {
			padding[0] = '?'
		}
		units := codeUnits(args[0])
		begin, end := int(types.Int64(args[1])), len(units)-int(types.Int64(args[2]))
		for i := range units {
			if (i >= begin && i < end) == inner {
				units[i] = padding[0]
			}
		}
		return fromCodeUnits(units), nil
	}).onRawValues(), nil
}

func codeUnits(text []byte) []uint16 { return utf16.Encode([]rune(string(text))) }

// fromCodeUnits writes "?" for half of a character whose other half was masked.
func fromCodeUnits(units []uint16) []byte {
	var text []byte
	at := 0
	for _, r := range utf16.Decode(units) {
		size := utf16.RuneLen(r)
		if size == 1 && utf16.IsSurrogate(rune(units[at])) {
			r = '?'
		}
		text, at = append(text, string(r)...), at+size
	}
	return text
}
