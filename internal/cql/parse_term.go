package cql

// nativeFunction names a built-in function that a piece of syntax stands for.
func nativeFunction(name string) Name { return Name{Keyspace: "system", Name: name} }

// arithmetic is what differs between the operator chains of terms and of selectors.
type arithmetic[T any] struct {
	parseOperand func(*parser) T
	// operator returns the function of the binary operator at the current token, and how tightly
	// it binds: zero if there is none.
	operator func(*parser) (function string, precedence int)
	call     func(function string, left, right T) T
}

// parse parses operands joined by operators that bind more tightly than a precedence.
func (a arithmetic[T]) parse(p *parser, above int) T {
	outer := p.deepest
	p.deepest = p.depth
	left := a.parseOperand(p)
	for {
		function, precedence := a.operator(p)
		if precedence <= above {
			p.deepest = max(p.deepest, outer)
			return left
		}
		p.next()
		left = a.call(function, left, a.parse(p, precedence))
		p.reach(p.deepest + 1) // the new node sits on top of all that came before
	}
}

func (p *parser) binaryOperator() (function string, precedence int) {
	switch p.tok.kind {
	case '+':
		return AddFunction, 1
	case '-':
		return SubtractFunction, 1
	case '*':
		return MultiplyFunction, 2
	case '/':
		return DivideFunction, 2
	case '%':
		return ModuloFunction, 2
	default:
		return "", 0
	}
}

// termOperator leaves the "+ column" of a prepend to the assignment.
func (p *parser) termOperator() (function string, precedence int) {
	if p.tok.kind == '+' && p.isColumnAt(1) {
		return "", 0
	}
	return p.binaryOperator()
}

// isColumnAt reports whether the token n ahead is a name that does not begin a function call.
func (p *parser) isColumnAt(n int) bool { return p.peek(n).name() != "" && !p.isCallAt(n) }

// isCallAt reports whether the word or quoted name n tokens ahead begins a function call.
func (p *parser) isCallAt(n int) bool {
	following := p.peek(n + 1).kind
	return following == '(' || following == '.' && p.peek(n+3).kind == '('
}

func (p *parser) parseTerm() Term {
	return arithmetic[Term]{
		parseOperand: (*parser).parseSignedTerm,
		operator:     (*parser).termOperator,
		call: func(function string, left, right Term) Term {
			return &Call{Function: nativeFunction(function), Args: []Term{left, right}}
		},
	}.parse(p, 0)
}

func (p *parser) parseSignedTerm() Term {
	if p.accept('-') {
		return &Call{Function: nativeFunction(NegateFunction), Args: []Term{p.parseSimpleTerm()}}
	}
	return p.parseSimpleTerm()
}

func (p *parser) parseSimpleTerm() Term {
	if term := p.acceptLiteral(); term != nil {
		return term
	}
	p.descend()
	defer p.ascend()
	switch {
	case p.tok.kind == '[':
		return &ListLiteral{Elements: parseEnclosed(p, '[', ']', (*parser).parseTerm)}
	case p.accept('{'):
		term := p.parseBraced()
		p.expect('}')
		return term
	case p.atTypeHint():
		return &TypeHint{Type: p.parseTypeHint(), Term: p.parseSimpleTerm()}
	case p.tok.kind == '(':
		return p.parseTupleLiteral()
	case p.acceptWord("cast"):
		p.expect('(')
		term := p.parseSimpleTerm()
		return &Call{Function: nativeFunction("cast_as_" + p.parseCastType().Name.Name), Args: []Term{term}}
	case p.tok.name() == "" && !p.tok.is("token"):
		p.unexpected()
	}
	name := p.parseFunctionName()
	if p.tok.kind != '(' {
		p.unexpected()
	}
	return &Call{Function: name, Args: parseEnclosed(p, '(', ')', (*parser).parseTerm)}
}

// acceptLiteral parses a constant, NULL or a marker, or returns nil.
func (p *parser) acceptLiteral() Term {
	if constant := p.acceptConstant(); constant != nil {
		return constant
	}
	if p.acceptWord("null") {
		return &Null{}
	}
	return p.acceptMarker()
}

func (p *parser) acceptConstant() *Constant {
	value, ok := p.tok.constant()
	if !ok {
		return nil
	}
	p.next()
	if len(p.constants) == 0 {
		p.constants = make([]Constant, 4)
	}
	constant := &p.constants[0]
	*constant, p.constants = value, p.constants[1:]
	return constant
}

// acceptMarker parses a bind marker, or returns nil.
func (p *parser) acceptMarker() Term {
	var name string
	if p.accept(':') {
		name = p.parseName()
	} else if !p.accept('?') {
		return nil
	}
	marker := &Marker{Index: len(p.markers), Name: name}
	p.markers = append(p.markers, marker)
	return marker
}

// parseConstantOrMarker parses a marker, or a constant whose token is of a kind.
func (p *parser) parseConstantOrMarker(kind tokenKind) Term {
	if p.tok.kind == kind {
		return p.acceptConstant()
	}
	return p.parseMarker()
}

func (p *parser) parseMarker() Term {
	marker := p.acceptMarker()
	if marker == nil {
		p.unexpected()
	}
	return marker
}

func (p *parser) parseTupleLiteral() Term {
	return &TupleLiteral{Elements: parseTuple(p, (*parser).parseTerm)}
}

// parseBraced parses the inside of a set, map or user type literal.
func (p *parser) parseBraced() Term {
	if p.tok.kind == '}' {
		return &SetLiteral{}
	}
	if p.isColumnAt(0) {
		return p.parseFields()
	}
	first := p.parseTerm()
	if !p.accept(':') {
		return &SetLiteral{Elements: parseRest(p, first, (*parser).parseTerm)}
	}
	return &MapLiteral{Entries: parseRest(p, MapEntry{Key: first, Value: p.parseTerm()}, (*parser).parseMapEntry)}
}

func (p *parser) parseMapEntry() MapEntry {
	key := p.parseTerm()
	p.expect(':')
	return MapEntry{Key: key, Value: p.parseTerm()}
}

func (p *parser) parseFields() *UserTypeLiteral {
	literal := &UserTypeLiteral{}
	places := map[string]int{}
	for more := true; more; more = p.accept(',') {
		name := p.parseName()
		p.expect(':')
		value := p.parseTerm()
		if place, ok := places[name]; ok {
			literal.Fields[place].Value = value
			continue
		}
		places[name] = len(literal.Fields)
		literal.Fields = append(literal.Fields, FieldValue{Name: name, Value: value})
	}
	return literal
}

func (p *parser) parseFunctionName() Name {
	keyspace := p.parseQualifier()
	if p.acceptWord("token") {
		return Name{Keyspace: keyspace, Name: "token"}
	}
	if word := p.tok.word(); isSelectorKeyword(word) || word == "key" {
		p.unexpected()
	}
	return Name{Keyspace: keyspace, Name: p.parseName()}
}

// beginsOperand reports whether a token can be the first of an unsigned term or selector.
func beginsOperand(t token) bool {
	switch t.kind {
	case '(', '[', '{', '?', ':':
		return true
	default:
		_, constant := t.constant()
		return constant || t.name() != "" || t.is("null") || t.is("token")
	}
}
