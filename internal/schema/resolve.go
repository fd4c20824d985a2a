package schema

import (
	"github.com/ebbdb/ebb/internal/cql"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/types"
)

// ResolveType returns the type that syntax stands for in a statement on the keyspace ks.
func ResolveType(ks *Keyspace, syntax *cql.Type) (*types.Type, error) {
	switch syntax.Kind {
	case cql.NativeType:
		return types.Native(syntax.Name.Name), nil
	case cql.CustomType:
		if t := types.NativeByClass(syntax.Name.Name); t != nil {
			return t, nil
		}
		return nil, cqlerr.Syntaxf("Error setting type %s: custom types are not supported", syntax.Name.Name)
	case cql.UserType:
		return resolveUserType(ks, syntax)
	case cql.TupleType:
		return resolveTuple(ks, syntax)
	case cql.VectorType:
		return resolveVector(ks, syntax)
	default:
		return resolveCollection(ks, syntax)
	}
}

func resolveUserType(ks *Keyspace, syntax *cql.Type) (*types.Type, error) {
	if other := syntax.Name.Keyspace; other != "" && other != ks.Name {
		return nil, cqlerr.Invalidf("Statement on keyspace %s cannot refer to a user type in keyspace %s; "+
			"user types can only be used in the keyspace they are defined in", ks.Name, other)
	}
	t := ks.Type(syntax.Name.Name)
	if t == nil {
		return nil, cqlerr.Invalidf("Unknown type %s.%s", ks.Name, syntax.Name.Name)
	}
	if syntax.Frozen {
		return t.Freeze(), nil
	}
	return t, nil
}

func resolveTuple(ks *Keyspace, syntax *cql.Type) (*types.Type, error) {
	fields := make([]*types.Type, len(syntax.Args))
	for i, arg := range syntax.Args {
		if isNative(arg, types.Counter) {
			return nil, cqlerr.Invalidf("Counters are not allowed inside tuples")
		}
		var err error
		if fields[i], err = ResolveType(ks, frozen(arg)); err != nil {
			return nil, err
		}
	}
	return types.Tuple(fields...), nil
}

func resolveVector(ks *Keyspace, syntax *cql.Type) (*types.Type, error) {
	elem, err := ResolveType(ks, syntax.Args[0])
	if err != nil {
		return nil, err
	}
	if syntax.Dimension <= 0 {
		return nil, cqlerr.Invalidf("vectors may only have positive dimensions; given %d", syntax.Dimension)
	}
	return types.Vector(elem, syntax.Dimension), nil
}

func resolveCollection(ks *Keyspace, syntax *cql.Type) (*types.Type, error) {
	if syntax.Frozen {
		syntax = frozen(syntax)
	}
	if err := checkCollection(syntax); err != nil {
		return nil, err
	}
	elem, err := ResolveType(ks, syntax.Args[len(syntax.Args)-1])
	if err != nil {
		return nil, err
	}
	var t *types.Type
	switch syntax.Kind {
	case cql.ListType:
		t = types.List(elem)
	case cql.SetType:
		t = types.Set(elem)
	default:
		key, err := ResolveType(ks, syntax.Args[0])
		if err != nil {
			return nil, err
		}
		t = types.Map(key, elem)
	}
	if syntax.Frozen {
		return t.Freeze(), nil
	}
	return t, nil
}

// checkCollection refuses what a collection cannot hold, looking at a map's values before its keys.
func checkCollection(syntax *cql.Type) error {
	for i := len(syntax.Args) - 1; i >= 0; i-- {
		arg := syntax.Args[i]
		switch {
		case isCollection(arg) && !arg.Frozen:
			return cqlerr.Invalidf("Non-frozen collections are not allowed inside collections: %s", syntax)
		case arg.Kind == cql.UserType && !arg.Frozen:
			return cqlerr.Invalidf("Non-frozen UDTs are not allowed inside collections: %s", syntax)
		case isNative(arg, types.Counter):
			return cqlerr.Invalidf("Counters are not allowed inside collections: %s", syntax)
		case isNative(arg, types.Duration) && syntax.Kind == cql.SetType:
			return cqlerr.Invalidf("Durations are not allowed inside sets: %s", syntax)
		case isNative(arg, types.Duration) && syntax.Kind == cql.MapType && i == 0:
			return cqlerr.Invalidf("Durations are not allowed as map keys: %s", syntax)
		}
	}
	return nil
}

// frozen returns syntax with frozen<> on every collection and user type, as messages show it.
func frozen(syntax *cql.Type) *cql.Type {
	if !isCollection(syntax) && syntax.Kind != cql.UserType {
		return syntax
	}
	t := *syntax
	t.Frozen, t.Args = true, nil
	for _, arg := range syntax.Args {
		t.Args = append(t.Args, frozen(arg))
	}
	return &t
}

func isCollection(syntax *cql.Type) bool {
	return syntax.Kind == cql.ListType || syntax.Kind == cql.SetType || syntax.Kind == cql.MapType
}

func isNative(syntax *cql.Type, t *types.Type) bool {
	return syntax.Kind == cql.NativeType && types.Native(syntax.Name.Name) == t
}
