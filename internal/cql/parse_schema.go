package cql

func (p *parser) parseCreate() Statement {
	switch {
	case p.acceptKeyspace():
		return &CreateKeyspace{IfNotExists: p.acceptIfNotExists(), Keyspace: p.parseKeyspaceName(), Properties: p.parseWith()}
	case p.acceptTable():
		return p.parseCreateTable()
	case p.acceptWord("type"):
		return p.parseCreateType()
	case p.acceptWord("index"):
		return p.parseCreateIndex(false)
	case p.acceptPhrase("custom", "index"):
		return p.parseCreateIndex(true)
	}
	p.refuseObject()
	return nil
}

func (p *parser) parseAlter() Statement {
	switch {
	case p.acceptKeyspace():
		return &AlterKeyspace{IfExists: p.acceptIfExists(), Keyspace: p.parseKeyspaceName(), Properties: p.parseWith()}
	case p.acceptTable():
		return p.parseAlterTable()
	case p.acceptWord("type"):
		return p.parseAlterType()
	}
	p.refuseObject()
	return nil
}

func (p *parser) parseDrop() Statement {
	switch {
	case p.acceptKeyspace():
		return &DropKeyspace{IfExists: p.acceptIfExists(), Keyspace: p.parseKeyspaceName()}
	case p.acceptTable():
		return &DropTable{IfExists: p.acceptIfExists(), Table: p.parseTableName()}
	case p.acceptWord("type"):
		return &DropType{IfExists: p.acceptIfExists(), Type: p.parseTypeName()}
	case p.acceptWord("index"):
		return &DropIndex{IfExists: p.acceptIfExists(), Index: p.parseQualifiedName("index")}
	case p.peek(2).is("if") && p.acceptPhrase("materialized", "view", "if", "exists"):
		return &DropAbsent{Object: p.parseTableName()}
	case p.peek(1).is("if") && p.acceptPhrase("trigger", "if", "exists"):
		p.parseName()
		p.expectWords("on")
		return &DropAbsent{Object: p.parseTableName()}
	case p.peek(1).is("if") && (p.acceptWord("function") || p.acceptWord("aggregate")):
		return p.parseDropFunction()
	}
	p.refuseObject()
	return nil
}

func (p *parser) parseDropFunction() *DropAbsent {
	p.expectWords("if", "exists")
	s := &DropAbsent{Object: p.parseFunctionName()}
	if p.accept('(') && !p.accept(')') {
		parseList(p, (*parser).parseType)
		p.expect(')')
	}
	return s
}

// parseDefinitions parses the body of a table or a type, where commas may be left over.
func (p *parser) parseDefinitions(parseDefinition func()) {
	p.expect('(')
	parseDefinition()
	for p.accept(',') {
		if p.tok.kind != ',' && p.tok.kind != ')' {
			parseDefinition()
		}
	}
	p.expect(')')
}

func (p *parser) parseCreateTable() *CreateTable {
	s := &CreateTable{IfNotExists: p.acceptIfNotExists(), Table: p.parseTableName()}
	p.parseDefinitions(func() { p.parseTableElement(s) })
	for more := p.acceptWord("with"); more; more = p.acceptWord("and") {
		switch {
		case p.peek(1).kind == '=':
			s.Properties = append(s.Properties, p.parseProperty())
		case p.acceptPhrase("compact", "storage"):
			unsupported("COMPACT STORAGE tables")
		case p.acceptPhrase("clustering", "order", "by"):
			s.ClusteringOrder = append(s.ClusteringOrder, parseTuple(p, (*parser).parseClusteringOrder)...)
		default:
			p.unexpected()
		}
	}
	checkDistinct(s.Properties)
	return s
}

func (p *parser) parseTableElement(s *CreateTable) {
	if p.tok.is("primary") && p.peek(1).is("key") {
		s.PrimaryKeys = append(s.PrimaryKeys, p.parsePrimaryKey())
		return
	}
	column := p.parseColumnDefinition()
	s.Columns = append(s.Columns, column)
	if p.acceptPhrase("primary", "key") {
		s.PrimaryKeys = append(s.PrimaryKeys, PrimaryKey{Partition: []string{column.Name}})
	}
}

func (p *parser) parsePrimaryKey() PrimaryKey {
	p.expectWords("primary", "key")
	p.expect('(')
	key := PrimaryKey{Partition: parseOneOrTuple(p, (*parser).parseName)}
	if p.accept(',') {
		key.Clustering = parseList(p, (*parser).parseName)
	}
	p.expect(')')
	return key
}

// parseOneOrTuple parses one item, or several in parentheses.
func parseOneOrTuple[T any](p *parser, parseItem func(*parser) T) []T {
	if p.tok.kind == '(' {
		return parseTuple(p, parseItem)
	}
	return []T{parseItem(p)}
}

func (p *parser) parseColumnDefinition() ColumnDefinition {
	column := ColumnDefinition{Name: p.parseName(), Type: p.parseType(), Static: p.acceptWord("static")}
	p.refuseMask()
	return column
}

func (p *parser) refuseMask() {
	if p.acceptPhrase("masked", "with") {
		unsupported(masks)
	}
}

func (p *parser) parseClusteringOrder() Ordering {
	ordering := Ordering{Column: p.parseName(), Descending: p.acceptWord("desc")}
	if !ordering.Descending && !p.acceptWord("asc") {
		p.unexpected()
	}
	return ordering
}

func (p *parser) parseAlterTable() *AlterTable {
	s := &AlterTable{IfExists: p.acceptIfExists(), Table: p.parseTableName()}
	switch {
	case p.acceptWord("add"):
		s.Kind, s.Lenient, s.Columns = AlterAdd, p.acceptIfNotExists(), parseOneOrTuple(p, (*parser).parseColumnDefinition)
	case p.acceptWord("rename"):
		s.Kind, s.Lenient, s.Renames = AlterRename, p.acceptIfExists(), parseConjunction(p, (*parser).parseRename)
	case p.acceptWord("alter"):
		s.Kind, s.Columns = AlterRetype, []ColumnDefinition{p.parseAlterColumn()}
	case p.acceptWord("drop"):
		p.parseDropColumns(s)
	case p.tok.is("with"):
		s.Kind, s.Properties = AlterOptions, p.parseWith()
	default:
		p.unexpected()
	}
	return s
}

func (p *parser) parseAlterColumn() ColumnDefinition {
	ifExists := p.acceptIfExists()
	name := p.parseColumn()
	p.refuseMask()
	if p.acceptPhrase("drop", "masked") {
		unsupported(masks)
	}
	if ifExists || !p.acceptWord("type") {
		p.unexpected()
	}
	return ColumnDefinition{Name: name, Type: p.parseType()}
}

func (p *parser) parseDropColumns(s *AlterTable) {
	if p.peek(1).is("storage") && p.acceptPhrase("compact", "storage") {
		s.Kind = AlterDropCompactStorage
		return
	}
	s.Kind, s.Lenient, s.Drops = AlterDrop, p.acceptIfExists(), parseOneOrTuple(p, (*parser).parseName)
	if p.acceptPhrase("using", "timestamp") {
		s.Timestamp = new(p.parseInteger(64))
	}
}

func (p *parser) parseRename() Rename {
	from := p.parseName()
	p.expectWords("to")
	return Rename{From: from, To: p.parseName()}
}

func (p *parser) parseCreateType() *CreateType {
	s := &CreateType{IfNotExists: p.acceptIfNotExists(), Type: p.parseTypeName()}
	p.parseDefinitions(func() { s.Fields = append(s.Fields, p.parseFieldDefinition()) })
	return s
}

func (p *parser) parseFieldDefinition() FieldDefinition {
	return FieldDefinition{Name: p.parseName(), Type: p.parseType()}
}

func (p *parser) parseAlterType() *AlterType {
	s := &AlterType{IfExists: p.acceptIfExists(), Type: p.parseTypeName()}
	switch {
	case p.acceptWord("add"):
		s.Kind, s.Lenient, s.Field = AlterAdd, p.acceptIfNotExists(), p.parseFieldDefinition()
	case p.acceptWord("rename"):
		s.Kind, s.Lenient, s.Renames = AlterRename, p.acceptIfExists(), parseConjunction(p, (*parser).parseRename)
	case p.acceptWord("alter"):
		s.Kind, s.Field.Name = AlterRetype, p.parseName()
		p.expectWords("type")
		s.Field.Type = p.parseType()
	default:
		p.unexpected()
	}
	return s
}

func (p *parser) parseCreateIndex(custom bool) *CreateIndex {
	s := &CreateIndex{Custom: custom, IfNotExists: p.acceptIfNotExists()}
	if !p.tok.is("on") {
		s.Index = p.parseNameOf("index")
	}
	p.expectWords("on")
	s.Table = p.parseTableName()
	s.Targets = parseEnclosed(p, '(', ')', (*parser).parseIndexTarget)
	if p.acceptWord("using") {
		if p.tok.kind != stringToken {
			p.expected("STRING_LITERAL")
		}
		s.Class = &p.acceptConstant().Text
	}
	if p.tok.is("with") {
		s.Properties = p.parseWith()
	}
	return s
}

func (p *parser) parseIndexTarget() IndexTarget {
	var target IndexTarget
	switch {
	case p.peek(1).kind != '(':
		return IndexTarget{Column: p.parseColumn()}
	case p.acceptWord("values"):
		target.Kind = IndexValues
	case p.acceptWord("keys"):
		target.Kind = IndexKeys
	case p.acceptWord("entries"):
		target.Kind = IndexEntries
	case p.acceptWord("full"):
		target.Kind = IndexFull
	default:
		p.unexpected()
	}
	p.expect('(')
	target.Column = p.parseColumn()
	p.expect(')')
	return target
}
