package yamltree

import (
	"strings"

	"github.com/goccy/go-yaml/token"
)

// rejoinColons mends {brokers: [localhost:9092]}. In YAML a colon with no space after it is part of a
// plain scalar, but in a list inside braces the library's lexer splits there.
func rejoinColons(tokens token.Tokens) token.Tokens {
	var joined token.Tokens
	var open []token.Type
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, t.Type)
		case token.SequenceEndType, token.MappingEndType:
			open = open[:max(0, len(open)-1)]
		}
		inList := len(open) > 0 && open[len(open)-1] == token.SequenceStartType
		if inList && i+2 < len(tokens) && isPlain(t) && tokens[i+1].Type == token.MappingValueType && isPlain(tokens[i+2]) {
			if rest := tokens[i+2]; strings.HasPrefix(rest.Origin, rest.Value) {
				t = token.String(strings.TrimLeft(t.Origin, " \t\r\n")+":"+rest.Value, t.Origin+":"+rest.Origin, t.Position)
				i += 2
			}
		}
		joined.Add(t)
	}
	return joined
}

func isPlain(t *token.Token) bool {
	return t.Indicator == token.NotIndicator && t.Type != token.InvalidType
}
