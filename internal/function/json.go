package function

import (
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

func jsonFunctions() []generic {
	text := []parameter{fixed("text", types.Text)}
	return []generic{
		overOne("to_json", anyType(), toJSON),
		overOne("tojson", anyType(), toJSON),
		{"from_json", text, fromJSON},
		{"fromjson", text, fromJSON},
	}
}

func toJSON(name string, t *types.Type) *Function {
	return unary(name, types.Text, t, func(v []byte) []byte {
		if len(v) == 0 && t.EmptyIsMeaningless() {
			v = nil
		}
		return t.AppendJSON(nil, v)
	}).onRawValues()
}

func fromJSON(name string, _ []*types.Type, receiver *types.Type) (*Function, error) {
	if receiver == nil {
		return nil, cqlerr.Invalidf("%s() cannot be used in the selection clause of a SELECT statement", name)
	}
	var f *Function
	f = scalar(name, receiver, list(types.Text), func(args [][]byte) ([]byte, error) {
		j, err := types.ParseJSON(string(args[0]))
		if err != nil {
			return nil, f.failure("execution of '%s[text]' failed: Could not decode JSON string '%s': %s", f.QualifiedName(), args[0], err)
		}
		v, err := receiver.FromJSON(j)
		if err != nil && !types.IsDurationError(err) {
			return nil, f.failure("org.apache.cassandra.serializers.MarshalException: %s", err)
		}
		return v, err
	})
	return f, nil
}
