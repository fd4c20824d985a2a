package cql

const (
	roles = "Roles and permissions"
	views = "Materialized views"
	masks = "Column masks"
)

func (p *parser) parseStatement() Statement {
	if statement := p.parseModification(); statement != nil {
		return statement
	}
	switch {
	case p.acceptWord("select"):
		return p.parseSelect()
	case p.acceptWord("begin"):
		return p.parseBatch()
	case p.acceptWord("use"):
		return &Use{Keyspace: p.parseKeyspaceName()}
	case p.acceptWord("truncate"):
		p.acceptTable()
		return &Truncate{Table: p.parseTableName()}
	case p.acceptWord("create"):
		return p.parseCreate()
	case p.acceptWord("alter"):
		return p.parseAlter()
	case p.acceptWord("drop"):
		return p.parseDrop()
	case p.acceptWord("describe"), p.acceptWord("desc"):
		return p.parseDescribe()
	case p.acceptWord("flush"):
		return &Flush{Scope: p.parseScope()}
	case p.acceptWord("compact"):
		return &Compact{Scope: p.parseScope()}
	case p.acceptPhrase("advance", "clock", "by"):
		return p.parseAdvanceClock()
	case p.tok.is("grant"), p.tok.is("revoke"), p.tok.is("list"), p.tok.is("add") && p.peek(1).is("identity"):
		unsupported(roles)
	}
	p.unexpected()
	return nil
}

// refuseObject fails after CREATE, ALTER or DROP of anything but a keyspace, table, type or index.
func (p *parser) refuseObject() {
	p.acceptPhrase("or", "replace")
	switch p.tok.word() {
	case "materialized":
		unsupported(views)
	case "function":
		unsupported("User-defined functions")
	case "aggregate":
		unsupported("User-defined aggregates")
	case "trigger":
		unsupported("Triggers")
	case "role", "user", "identity":
		unsupported(roles)
	}
	p.unexpected()
}

func (p *parser) atEnd() bool { return p.tok.kind == endToken || p.tok.kind == ';' }

func (p *parser) parseScope() Scope {
	if p.atEnd() {
		return Scope{}
	}
	scope := Scope{Keyspace: p.parseKeyspaceName()}
	if p.accept('.') {
		scope.Table = p.parseNameOf("table")
	}
	return scope
}

func (p *parser) parseAdvanceClock() *AdvanceClock {
	if p.tok.kind != integerToken && p.tok.kind != durationToken {
		p.expected("a number of seconds or a duration such as 31m")
	}
	return &AdvanceClock{By: p.acceptConstant()}
}

func (p *parser) parseDescribe() *Describe {
	d := &Describe{}
	d.Kind = p.parseDescribed(d)
	d.Internals = p.acceptPhrase("with", "internals")
	return d
}

// parseDescribed fills in what DESCRIBE is about, and returns its kind.
func (p *parser) parseDescribed(d *Describe) DescribeKind {
	if kind, ok := listingKind(p.tok.word()); ok {
		p.next()
		return kind
	}
	// TYPE, FUNCTION and AGGREGATE are not reserved: on their own they name a table or a keyspace.
	following := p.peek(1)
	named := following.name() != "" || following.is("token")
	d.Only = (following.is("keyspace") || following.is("schema")) && p.acceptWord("only")
	switch {
	case p.acceptPhrase("full", "schema"):
		d.Full = true
		return DescribeSchema
	case !d.Only && !named && p.acceptWord("schema"):
		return DescribeSchema
	case p.acceptKeyspace():
		if !p.atEnd() && !p.tok.is("with") {
			d.Name.Keyspace = p.parseKeyspaceName()
		}
		return DescribeKeyspace
	case p.acceptTable():
		d.Name = p.parseTableName()
		return DescribeTable
	case p.acceptWord("index"):
		d.Name = p.parseTableName()
		return DescribeIndex
	case p.acceptPhrase("materialized", "view"):
		d.Name = p.parseTableName()
		return DescribeView
	case named && p.acceptWord("type"):
		d.Name = p.parseTypeName()
		return DescribeType
	case named && p.acceptWord("function"):
		d.Name = p.parseFunctionName()
		return DescribeFunction
	case named && p.acceptWord("aggregate"):
		d.Name = p.parseFunctionName()
		return DescribeAggregate
	}
	d.Name = p.parseTableName()
	return DescribeAny
}

// listingKind recognizes the forms of DESCRIBE that are a single unreserved word.
func listingKind(word string) (DescribeKind, bool) {
	switch word {
	case "cluster":
		return DescribeCluster, true
	case "keyspaces":
		return DescribeKeyspaces, true
	case "tables", "columnfamilies":
		return DescribeTables, true
	case "types":
		return DescribeTypes, true
	case "functions":
		return DescribeFunctions, true
	case "aggregates":
		return DescribeAggregates, true
	}
	return 0, false
}
