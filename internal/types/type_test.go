package types

import "testing"

func TestSpelling(t *testing.T) {
	user := User("ks", "Point", []string{"x"}, []*Type{Int})
	for want, typ := range map[string]*Type{
		"text":                                Native("VARCHAR"),
		"timeuuid":                            NativeByClass(TimeUUID.ClassName()),
		"map<text, int>":                      Map(Text, Int),
		"frozen<list<frozen<set<int>>>>":      List(Set(Int)).Freeze(),
		`frozen<tuple<int, frozen<"Point">>>`: Tuple(Int, user),
		`"Point"`:                             user.Freeze().Unfreeze(),
		`vector<frozen<list<smallint>>, 3>`:   Vector(List(Smallint), 3),
		`"select"`:                            User("ks", "select", nil, nil),
	} {
		if got := typ.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWithUserTypeKeepsFrozenness(t *testing.T) {
	before := User("ks", "u", []string{"a"}, []*Type{Int})
	after := User("ks", "u", []string{"a", "b"}, []*Type{Int, Text})
	if got := Map(Int, before.Freeze()).WithUserType(after); !got.Equal(Map(Int, after.Freeze())) {
		t.Errorf("got %#v", got.Elem)
	}
	if got := before.WithUserType(after); !got.Equal(after) || got.Equal(before) {
		t.Errorf("got %#v", got)
	}
}

func TestAssignability(t *testing.T) {
	for _, c := range []struct {
		from, to *Type
		want     Assignment
	}{
		{Int, Int, ExactMatch},
		{Int, Bigint, NotAssignable},
		{Int, Varint, WeaklyAssignable},
		{ASCII, Text, WeaklyAssignable},
		{Text, ASCII, NotAssignable},
		{TimeUUID, UUID, WeaklyAssignable},
		{UUID, TimeUUID, NotAssignable},
		{Map(Int, Int), Blob, WeaklyAssignable},
		{List(Int).Freeze(), List(Int), ExactMatch},
		{List(Int), List(Int).Freeze(), NotAssignable},
		{List(Int).Freeze(), List(Varint), WeaklyAssignable},
		{Set(Int).Freeze(), Set(Varint), NotAssignable},
		{Tuple(Int), Tuple(Int, Text), WeaklyAssignable},
		{Tuple(Int, Text), Tuple(Int), NotAssignable},
	} {
		if got := c.from.TestAssignment(c.to); got != c.want {
			t.Errorf("%s to %s: got %d, want %d", c.from, c.to, got, c.want)
		}
	}
}
