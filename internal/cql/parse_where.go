package cql

import "strings"

func (p *parser) parseWhere() Where {
	var where Where
	for more := true; more; more = p.acceptWord("and") {
		// To Cassandra "expr(" is one token, in lower case and with no space.
		if strings.HasPrefix(p.text[p.tok.start():], "expr(") {
			where.Expressions = append(where.Expressions, p.parseIndexExpression())
		} else {
			where.Relations = append(where.Relations, p.parseRelation())
		}
	}
	return where
}

func (p *parser) parseIndexExpression() IndexExpression {
	p.expectWords("expr")
	p.expect('(')
	index := p.parseNameOf("index")
	p.expect(',')
	value := p.parseTerm()
	p.expect(')')
	return IndexExpression{Index: index, Value: value}
}

func (p *parser) parseRelation() Relation {
	if p.tok.is("token") && p.peek(1).kind == '(' {
		p.next()
		columns := parseTuple(p, (*parser).parseColumn)
		return Relation{Kind: Token, Columns: columns, Operator: p.parseComparison(), Value: p.parseTerm()}
	}
	if p.tok.kind != '(' {
		return p.parseColumnRelation()
	}
	if following := p.peek(2).kind; following == ',' || following == ')' {
		return p.parseMultiColumnRelation()
	}
	p.descend()
	defer p.ascend()
	p.next()
	r := p.parseRelation()
	p.expect(')')
	return r
}

func (p *parser) parseColumnRelation() Relation {
	r := Relation{Column: p.parseColumn()}
	switch {
	case p.accept('['):
		r.Key = p.parseTerm()
		p.expect(']')
		r.Operator, r.Value = p.parseComparison(), p.parseTerm()
	case p.acceptWord("in"):
		r.Operator = In
		r.Value, r.Values = p.parseIn((*parser).parseTerm)
	case p.acceptWord("like"):
		r.Operator, r.Value = Like, p.parseTerm()
	case p.acceptPhrase("is", "not", "null"):
		r.Operator, r.Value = IsNot, &Null{}
	default:
		r.Operator, r.Value = p.parseComparisonOrContains(), p.parseTerm()
	}
	return r
}

func (p *parser) parseMultiColumnRelation() Relation {
	r := Relation{Kind: MultiColumn, Columns: parseTuple(p, (*parser).parseColumn)}
	if !p.acceptWord("in") {
		r.Operator, r.Value = p.parseComparison(), p.parseTupleOrMarker()
		return r
	}
	// The items of the list are all tuples or all markers.
	parseItem := (*parser).parseTupleLiteral
	if p.peek(1).kind != '(' {
		parseItem = (*parser).parseMarker
	}
	r.Operator = In
	r.Value, r.Values = p.parseIn(parseItem)
	return r
}

func (p *parser) parseTupleOrMarker() Term {
	if p.tok.kind == '(' {
		return p.parseTupleLiteral()
	}
	return p.parseMarker()
}

// parseIn parses what follows IN: a marker for the whole list, or its items.
func (p *parser) parseIn(parseItem func(*parser) Term) (marker Term, items []Term) {
	if p.tok.kind == '(' {
		return nil, parseEnclosed(p, '(', ')', parseItem)
	}
	return p.parseMarker(), nil
}

func (p *parser) parseComparisonOrContains() Operator {
	switch {
	case !p.acceptWord("contains"):
		return p.parseComparison()
	case p.acceptWord("key"):
		return ContainsKey
	}
	return Contains
}

func (p *parser) parseComparison() Operator {
	switch {
	case p.accept('='):
		return Equal
	case p.accept('<'):
		return Less
	case p.accept(lessOrEqualToken):
		return LessOrEqual
	case p.accept('>'):
		return Greater
	case p.accept(greaterOrEqualToken):
		return GreaterOrEqual
	case !p.accept(notEqualToken):
		p.unexpected()
	}
	return NotEqual
}
