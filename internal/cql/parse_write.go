package cql

// parseModification parses an INSERT, UPDATE or DELETE, or returns nil.
func (p *parser) parseModification() Statement {
	switch {
	case p.acceptPhrase("insert", "into"):
		return p.parseInsert()
	case p.acceptWord("update"):
		return p.parseUpdate()
	case p.acceptWord("delete"):
		return p.parseDelete()
	}
	return nil
}

func (p *parser) parseInsert() *Insert {
	s := &Insert{Table: p.parseTableName()}
	if p.acceptWord("json") {
		s.JSON = p.parseConstantOrMarker(stringToken)
		if p.acceptWord("default") && !p.acceptWord("null") {
			p.expectWords("unset")
			s.DefaultUnset = true
		}
	} else {
		s.Columns = parseTuple(p, (*parser).parseColumn)
		p.expectWords("values")
		s.Values = parseTuple(p, (*parser).parseTerm)
	}
	s.IfNotExists = p.acceptIfNotExists()
	s.Using = p.parseUsing()
	return s
}

// parseUsing parses a USING clause, if there is one. Of an option given twice, the last counts.
func (p *parser) parseUsing() Using {
	var using Using
	for more := p.acceptWord("using"); more; more = p.acceptWord("and") {
		switch {
		case p.acceptWord("ttl"):
			using.TTL = p.parseConstantOrMarker(integerToken)
		case p.acceptWord("timestamp"):
			using.Timestamp = p.parseConstantOrMarker(integerToken)
		default:
			p.unexpected()
		}
	}
	return using
}

func (p *parser) parseUpdate() *Update {
	s := &Update{Table: p.parseTableName(), Using: p.parseUsing()}
	p.expectWords("set")
	s.Assignments = parseList(p, (*parser).parseAssignment)
	checkCompatible(s.Assignments)
	p.expectWords("where")
	s.Where = p.parseWhere()
	s.IfExists, s.Conditions = p.parseIf()
	return s
}

func (p *parser) parseTarget() Target {
	target := Target{Column: p.parseColumn()}
	if p.accept('[') {
		target.Key = p.parseTerm()
		p.expect(']')
	} else if p.accept('.') {
		target.Field = p.parseName()
	}
	return target
}

func (p *parser) parseAssignment() Assignment {
	a := Assignment{Target: p.parseTarget()}
	switch {
	case a.Key != nil:
		p.expect('=')
		a.Kind, a.Value = SetElement, p.parseTerm()
	case a.Field != "":
		p.expect('=')
		a.Kind, a.Value = SetField, p.parseTerm()
	case p.accept(plusEqualToken):
		a.Kind, a.Value = Add, p.parseTerm()
	case p.accept(minusEqualToken):
		a.Kind, a.Value = Subtract, p.parseTerm()
	case !p.accept('='):
		p.unexpected()
	case p.isColumnAt(0):
		a.Kind, a.Value = p.parseIncrement(a.Column)
	default:
		a.Kind, a.Value = SetValue, p.parseTerm()
		if p.accept('+') {
			if p.parseName() != a.Column {
				failf("Only expressions of the form X = <value> + X are supported.")
			}
			a.Kind = Prepend
		}
	}
	return a
}

// parseIncrement parses the right side of "column = column + value" and its like.
func (p *parser) parseIncrement(column string) (kind AssignmentKind, value Term) {
	same := p.parseName() == column
	var sign string
	switch {
	case p.accept('+'):
		kind, sign, value = Add, "+", p.parseTerm()
	case p.accept('-'):
		kind, sign, value = Subtract, "-", p.parseTerm()
	case p.tok.kind == integerToken: // in "c = c -1" the sign belongs to the number
		sign = "+ "
		if p.tok.text[0] == '-' {
			sign = "- "
		}
		kind, value = Add, p.acceptConstant()
	default:
		p.unexpected()
	}
	if !same {
		failf("Only expressions of the form X = X %s<value> are supported.", sign)
	}
	return kind, value
}

// checkCompatible refuses to set a whole column and also change it, or to set a field twice.
func checkCompatible(assignments []Assignment) {
	if len(assignments) == 1 {
		return
	}
	kinds := map[string]AssignmentKind{}
	fields := map[Target]bool{}
	for _, a := range assignments {
		earlier, seen := kinds[a.Column]
		if seen && (earlier == SetValue || a.Kind == SetValue || a.Kind == SetField && fields[a.Target]) {
			failf("Multiple incompatible setting of column %s", a.Column)
		}
		kinds[a.Column] = a.Kind
		if a.Kind == SetField {
			fields[a.Target] = true
		}
	}
}

// parseIf parses the IF clause of an UPDATE or a DELETE, if there is one.
func (p *parser) parseIf() (ifExists bool, conditions []Condition) {
	if !p.acceptWord("if") {
		return false, nil
	}
	if p.tok.is("exists") && !continuesCondition(p.peek(1)) {
		p.next()
		return true, nil
	}
	return false, parseConjunction(p, (*parser).parseCondition)
}

// continuesCondition reports whether a token can follow the column of a condition.
func continuesCondition(t token) bool {
	switch t.kind {
	case '=', '<', '>', lessOrEqualToken, greaterOrEqualToken, notEqualToken, '[', '.':
		return true
	default:
		return t.is("in") || t.is("contains")
	}
}

func (p *parser) parseCondition() Condition {
	c := Condition{Target: p.parseTarget()}
	switch {
	case p.acceptWord("in"):
		c.Operator = In
		c.Value, c.Values = p.parseIn((*parser).parseTerm)
	case c.Key == nil && c.Field == "":
		c.Operator, c.Value = p.parseComparisonOrContains(), p.parseTerm()
	default:
		c.Operator, c.Value = p.parseComparison(), p.parseTerm()
	}
	return c
}

func (p *parser) parseDelete() *Delete {
	s := &Delete{}
	if !p.tok.is("from") {
		s.Targets = parseList(p, (*parser).parseTarget)
	}
	p.expectWords("from")
	s.Table = p.parseTableName()
	if p.acceptPhrase("using", "timestamp") {
		s.Using.Timestamp = p.parseConstantOrMarker(integerToken)
	}
	p.expectWords("where")
	s.Where = p.parseWhere()
	s.IfExists, s.Conditions = p.parseIf()
	return s
}

func (p *parser) parseBatch() *Batch {
	s := &Batch{}
	if p.acceptWord("unlogged") {
		s.Kind = UnloggedBatch
	} else if p.acceptWord("counter") {
		s.Kind = CounterBatch
	}
	p.expectWords("batch")
	s.Using = p.parseUsing()
	for statement := p.parseModification(); statement != nil; statement = p.parseModification() {
		s.Statements = append(s.Statements, statement)
		p.accept(';')
	}
	p.expectWords("apply", "batch")
	return s
}
