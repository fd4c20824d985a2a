package function

import (
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

func blobFunctions() []*Function {
	var all []*Function
	add := func(typeName string, t *types.Type) {
		for _, as := range []string{"_as_", "as"} {
			all = append(all,
				unary(typeName+as+"blob", types.Blob, t, identity).onRawValues(),
				fromBlob("blob"+as+typeName, typeName, t))
		}
	}
	for _, t := range types.Natives() {
		if t != types.Blob {
			add(t.String(), t)
		}
	}
	add("varchar", types.Text)
	return all
}

func fromBlob(name, typeName string, t *types.Type) *Function {
	return scalar(name, t, list(types.Blob), func(args [][]byte) ([]byte, error) {
		if t.Validate(args[0]) != nil {
			return nil, cqlerr.Invalidf("In call to function %s.%s, value 0x%x is not a valid binary representation for type %s",
				keyspace, name, args[0], typeName)
		}
		return args[0], nil
	})
}
