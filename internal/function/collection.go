package function

import "github.com/ebbdb/ebb/internal/types"

func collectionFunctions() []generic {
	isSetOrList := func(t *types.Type) bool { return t.Kind == types.KindSet || t.Kind == types.KindList }
	var (
		collection = parameter{label: "collection", requires: "a collection argument", accepts: (*types.Type).IsCollection}
		anyMap     = parameter{label: "map", requires: "a map argument", accepts: func(t *types.Type) bool { return t.Kind == types.KindMap }}
		// Cassandra gives the next two the same label.
		setOrList = parameter{label: "numeric_set_or_list", requires: "a set or list argument", accepts: isSetOrList}
		numbers   = parameter{
			label: "numeric_set_or_list", requires: "a numeric set/list argument",
			accepts: func(t *types.Type) bool { return isSetOrList(t) && t.Elem.IsNumber() },
		}
	)
	return []generic{
		overOne("map_keys", anyMap, mapKeys),
		overOne("map_values", anyMap, mapValues),
		overOne("collection_count", collection, collectionCount),
		overOne("collection_min", setOrList, overElements(newMin)),
		overOne("collection_max", setOrList, overElements(newMax)),
		overOne("collection_sum", numbers, overElements(newSum)),
		overOne("collection_avg", numbers, overElements(newAvg)),
	}
}

func mapKeys(name string, t *types.Type) *Function {
	return projectMap(name, types.Set(t.Key).Freeze(), t, func(key, _ []byte) []byte { return key })
}

func mapValues(name string, t *types.Type) *Function {
	return projectMap(name, types.List(t.Elem).Freeze(), t, func(_, value []byte) []byte { return value })
}

func projectMap(name string, result, t *types.Type, pick func(key, value []byte) []byte) *Function {
	return unary(name, result, t, func(v []byte) []byte {
		out := types.AppendCount(nil, types.Count(v))
		it := t.Elements(v)
		for key, value, ok := it.NextEntry(); ok; key, value, ok = it.NextEntry() {
			out = types.AppendElement(out, pick(key, value))
		}
		return out
	})
}

func collectionCount(name string, t *types.Type) *Function {
	return unary(name, types.Int, t, func(v []byte) []byte { return types.AppendInt(nil, int32(types.Count(v))) })
}

// overElements turns an aggregate over rows into a function of one set or list.
func overElements(start func(*types.Type) Aggregate) func(string, *types.Type) *Function {
	return func(name string, t *types.Type) *Function {
		return scalar(name, t.Elem, list(t), func(args [][]byte) ([]byte, error) {
			aggregate := start(t.Elem)
			for it := t.Elements(args[0]); it.Next(); {
				aggregate.Add(it.Value())
			}
			return aggregate.Result()
		})
	}
}
