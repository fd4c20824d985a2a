package cql

func (p *parser) parseWith() []Property {
	p.expectWords("with")
	properties := parseConjunction(p, (*parser).parseProperty)
	checkDistinct(properties)
	return properties
}

func (p *parser) parseProperty() Property {
	property := Property{Name: p.parseName()}
	p.expect('=')
	if constant := p.acceptConstant(); constant != nil {
		property.Value = constant.Text
		return property
	}
	switch {
	case p.tok.kind == '{':
		property.Map = propertyMap(parseEnclosed(p, '{', '}', (*parser).parseMapEntry))
	case isKeyword(p.tok.word()):
		property.Value = p.tok.text
		p.next()
	default:
		p.unexpected()
	}
	return property
}

func propertyMap(entries []MapEntry) map[string]string {
	values := make(map[string]string, len(entries))
	for _, entry := range entries {
		key, ok := entry.Key.(*Constant)
		if !ok {
			failf("Invalid property name: %s%s", entry.Key, markerNote(entry.Key))
		}
		value, ok := entry.Value.(*Constant)
		if !ok {
			failf("Invalid property value: %s for property: %s%s", entry.Value, key, markerNote(entry.Value))
		}
		if _, seen := values[key.Text]; seen {
			failf("Multiple definition for property %s", key.Text)
		}
		values[key.Text] = value.Text
	}
	return values
}

func markerNote(term Term) string {
	if _, ok := term.(*Marker); ok {
		return " (bind variables are not supported in DDL queries)"
	}
	return ""
}

func checkDistinct(properties []Property) {
	seen := map[string]bool{}
	for _, property := range properties {
		if seen[property.Name] {
			failf("Multiple definitions for property '%s'", property.Name)
		}
		seen[property.Name] = true
	}
}
