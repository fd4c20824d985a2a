package cql

func (p *parser) parseSelect() *Select {
	s := &Select{}
	s.JSON = p.acceptSelectModifier("json")
	s.Distinct = p.acceptSelectModifier("distinct")
	if !p.accept('*') {
		s.Selectors = parseList(p, (*parser).parseSelector)
	}
	p.expectWords("from")
	s.Table = p.parseTableName()
	if p.acceptWord("where") {
		s.Where = p.parseWhere()
	}
	if p.acceptPhrase("group", "by") {
		s.GroupBy = parseList(p, (*parser).parseSelectable)
	}
	if p.acceptPhrase("order", "by") {
		s.OrderBy = parseList(p, (*parser).parseOrdering)
	}
	if p.acceptPhrase("per", "partition", "limit") {
		s.PerPartitionLimit = p.parseConstantOrMarker(integerToken)
	}
	if p.acceptWord("limit") {
		s.Limit = p.parseConstantOrMarker(integerToken)
	}
	s.AllowFiltering = p.acceptPhrase("allow", "filtering")
	return s
}

// acceptSelectModifier consumes JSON or DISTINCT, unless the word is the name of a column.
func (p *parser) acceptSelectModifier(keyword string) bool {
	if !p.tok.is(keyword) {
		return false
	}
	following := p.peek(1)
	modifies := following.kind == '*' || following.kind == '-' || beginsOperand(following) && !p.isAliasAt(1)
	return modifies && p.acceptWord(keyword)
}

func (p *parser) parseOrdering() Ordering {
	column := p.parseColumn()
	if p.acceptPhrase("ann", "of") {
		unsupported("Vector searches (ORDER BY ... ANN OF)")
	}
	return Ordering{Column: column, Descending: !p.acceptWord("asc") && p.acceptWord("desc")}
}

func (p *parser) parseSelector() Selector {
	selector := Selector{Selectable: p.parseSelectable()}
	if p.acceptWord("as") {
		selector.Alias = p.parseName()
	}
	return selector
}

func (p *parser) parseSelectable() Selectable {
	return arithmetic[Selectable]{
		parseOperand: (*parser).parseSignedSelectable,
		operator:     (*parser).binaryOperator,
		call: func(function string, left, right Selectable) Selectable {
			return &SelectCall{Function: nativeFunction(function), Args: []Selectable{left, right}}
		},
	}.parse(p, 0)
}

func (p *parser) parseSignedSelectable() Selectable {
	if !p.accept('-') {
		return p.parseParts(p.parseSimpleSelectable())
	}
	p.descend()
	defer p.ascend()
	return &SelectCall{Function: nativeFunction(NegateFunction), Args: []Selectable{p.parseSignedSelectable()}}
}

// parseParts parses any selections of fields, elements and slices that follow s.
func (p *parser) parseParts(s Selectable) Selectable {
	for {
		switch {
		case p.accept('.'):
			s = &SelectField{Of: s, Field: p.parseName()}
		case p.accept('['):
			s = p.parseElementOrSlice(s)
			p.expect(']')
		default:
			return s
		}
		p.reach(p.deepest + 1)
	}
}

func (p *parser) parseElementOrSlice(of Selectable) Selectable {
	if p.accept(rangeToken) {
		return &SelectSlice{Of: of, To: p.parseTerm()}
	}
	first := p.parseTerm()
	switch {
	case !p.accept(rangeToken):
		return &SelectElement{Of: of, Key: first}
	case p.tok.kind == ']':
		return &SelectSlice{Of: of, From: first}
	}
	return &SelectSlice{Of: of, From: first, To: p.parseTerm()}
}

func (p *parser) parseSimpleSelectable() Selectable {
	if term := p.acceptLiteral(); term != nil {
		return &SelectTerm{Term: term}
	}
	p.descend()
	defer p.ascend()
	switch {
	case p.tok.kind == '[':
		return &SelectList{Elements: parseEnclosed(p, '[', ']', (*parser).parseSelectable)}
	case p.accept('{'):
		s := p.parseBracedSelectable()
		p.expect('}')
		return s
	case p.atTypeHint():
		return &SelectTypeHint{Type: p.parseTypeHint(), Of: p.parseSimpleSelectable()}
	case p.tok.kind == '(':
		return &SelectTuple{Elements: parseTuple(p, (*parser).parseSelectable)}
	case p.isCallAt(0):
		return p.parseSelectCall()
	}
	return p.parseSelectColumn()
}

func (p *parser) parseSelectColumn() *SelectColumn {
	quoted := p.tok.kind == quotedNameToken
	return &SelectColumn{Name: p.parseName(), Quoted: quoted}
}

func (p *parser) parseBracedSelectable() Selectable {
	if p.tok.kind == '}' {
		return &SelectSet{}
	}
	first := p.parseSelectable()
	if !p.accept(':') {
		return &SelectSet{Elements: parseRest(p, first, (*parser).parseSelectable)}
	}
	entry := SelectEntry{Key: first, Value: p.parseSelectable()}
	return &SelectMap{Entries: parseRest(p, entry, (*parser).parseSelectEntry)}
}

func (p *parser) parseSelectEntry() SelectEntry {
	key := p.parseSelectable()
	p.expect(':')
	return SelectEntry{Key: key, Value: p.parseSelectable()}
}

func (p *parser) parseSelectCall() Selectable {
	for _, kind := range [...]MetadataKind{TTL, WriteTime, MaxWriteTime} {
		if p.acceptWord(kind.String()) {
			p.expect('(')
			column := p.parseSelectColumn()
			s := &SelectMetadata{Kind: kind, Column: column.Name, Of: p.parseParts(column)}
			p.expect(')')
			return s
		}
	}
	switch {
	case p.acceptWord("cast"):
		p.expect('(')
		return &SelectCast{Of: p.parseSelectable(), Type: p.parseCastType()}
	case p.peek(2).kind == '*' && p.acceptWord("count"):
		p.expect('(')
		p.expect('*')
		p.expect(')')
		return &SelectCall{Function: nativeFunction(CountRowsFunction)}
	}
	return &SelectCall{Function: p.parseFunctionName(), Args: parseEnclosed(p, '(', ')', (*parser).parseSelectable)}
}
