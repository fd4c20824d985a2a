package cql

import "strconv"

func (p *parser) parseType() *Type {
	p.descend()
	defer p.ascend()
	if p.tok.kind == stringToken {
		return &Type{Kind: CustomType, Name: Name{Name: p.acceptConstant().Text}}
	}
	switch following := p.peek(1).kind; {
	case following == '<':
		return p.parseParameterizedType()
	case following != '.' && isNativeType(p.tok.word()):
		return p.parseNativeType()
	}
	return &Type{Kind: UserType, Name: p.parseTypeName()}
}

func (p *parser) parseNativeType() *Type {
	if !isNativeType(p.tok.word()) {
		p.unexpected()
	}
	return &Type{Kind: NativeType, Name: Name{Name: p.parseName()}}
}

func (p *parser) parseParameterizedType() *Type {
	var t *Type
	switch {
	case p.acceptWord("frozen"):
		t = p.parseFirstParameter()
		if t.Kind == NativeType || t.Kind == CustomType {
			failf("frozen<> is only allowed on collections, tuples, and user-defined types (got %s)", t)
		}
		t.Frozen = true
	case p.acceptWord("list"):
		t = &Type{Kind: ListType, Args: []*Type{p.parseFirstParameter()}}
	case p.acceptWord("set"):
		t = &Type{Kind: SetType, Args: []*Type{p.parseFirstParameter()}}
	case p.acceptWord("tuple"):
		t = &Type{Kind: TupleType, Args: parseRest(p, p.parseFirstParameter(), (*parser).parseType)}
	case p.acceptWord("map"):
		key := p.parseFirstParameter()
		p.expect(',')
		t = &Type{Kind: MapType, Args: []*Type{key, p.parseType()}}
	case p.acceptWord("vector"):
		element := p.parseFirstParameter()
		p.expect(',')
		t = &Type{Kind: VectorType, Args: []*Type{element}, Dimension: int(p.parseInteger(32))}
	default:
		p.unexpected()
	}
	p.expect('>')
	return t
}

func (p *parser) parseFirstParameter() *Type {
	p.expect('<')
	return p.parseType()
}

// parseInteger parses an integer that is part of the syntax, and must fit a number of bits.
func (p *parser) parseInteger(bits int) int64 {
	if p.tok.kind != integerToken {
		p.expected("INTEGER")
	}
	n, err := strconv.ParseInt(p.tok.text, 10, bits)
	if err != nil {
		p.failHere("integer out of range", "")
	}
	p.next()
	return n
}

func (p *parser) parseTypeName() Name {
	keyspace := p.parseQualifier()
	if !isTypeName(p.tok) {
		p.notAName()
	}
	if isFutureType(p.tok.text) { // Cassandra checks the word as written, so BYTE passes.
		failf("Invalid (reserved) user type name %s", p.tok.text)
	}
	return Name{Keyspace: keyspace, Name: p.parseName()}
}

func isTypeName(t token) bool {
	word := t.word()
	return t.name() != "" && !isNativeType(word) && !isSelectorKeyword(word) && word != "count"
}

// atTypeHint tells "(type) operand" from an expression in parentheses.
func (p *parser) atTypeHint() bool {
	if p.tok.kind != '(' {
		return false
	}
	first := p.peek(1)
	if first.kind != wordToken && first.kind != quotedNameToken && first.kind != stringToken {
		return false
	}
	closer := 2
	switch p.peek(2).kind {
	case '<':
		return true
	case '.':
		closer = 4
	default:
		if first.kind != stringToken && !isTypeName(first) && !isNativeType(first.word()) {
			return false
		}
	}
	if p.peek(closer).kind != ')' {
		return false
	}
	following := p.peek(closer + 1)
	if following.kind == ':' { // a named marker, unless the colon is a map's
		return p.peek(closer+2).name() != "" && !p.isCallAt(closer+2)
	}
	return beginsOperand(following) && !p.isAliasAt(closer+1) && !p.isClauseAt(closer+1) && !p.isSliceAt(closer+1)
}

// maxSliceLookahead bounds the tokens that isSliceAt reads, which it may do at each level of nesting.
const maxSliceLookahead = 1000

// isSliceAt reports whether the token n ahead opens a slice such as [a..b], which no list can be taken for.
func (p *parser) isSliceAt(n int) bool {
	t := p.peek(n)
	if t.kind != '[' {
		return false
	}
	for depth, read := 1, 0; depth > 0 && read < maxSliceLookahead && t.kind != endToken; read++ {
		switch t = scan(p.text, t.end); t.kind {
		case '[':
			depth++
		case ']':
			depth--
		case rangeToken:
			if depth == 1 {
				return true
			}
		}
	}
	return false
}

// isAliasAt reports whether the token n ahead is the keyword AS rather than a column of that name.
func (p *parser) isAliasAt(n int) bool { return p.peek(n).is("as") && p.peek(n+1).name() != "" }

// isClauseAt reports whether one of the clauses that begin with an unreserved word is n tokens ahead.
func (p *parser) isClauseAt(n int) bool {
	first, second := p.peek(n), p.peek(n+1)
	return first.is("group") && second.is("by") || first.is("per") && second.is("partition")
}

func (p *parser) parseTypeHint() *Type {
	p.expect('(')
	t := p.parseType()
	p.expect(')')
	return t
}

// parseCastType parses the "AS type)" that ends a CAST.
func (p *parser) parseCastType() *Type {
	p.expectWords("as")
	t := p.parseNativeType()
	p.expect(')')
	return t
}
