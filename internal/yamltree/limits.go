package yamltree

import (
	"fmt"

	"github.com/goccy/go-yaml/token"
)

// MaxSize is the largest document, in bytes.
const MaxSize = 1 << 20

const (
	maxTokens       = 100_000
	maxKeys         = 10_000
	maxKeyLength    = 256
	maxDepth        = 16
	maxExpandedSize = 8 << 20
	itemCost        = 32 // what an entry counts for in the expanded size, beside its text
)

var (
	tooDeep          = fmt.Sprintf("nested more than %d levels deep", maxDepth)
	tooLargeExpanded = "too large once aliases and variables are expanded"
)

// checkLimits runs before the library's parser, whose cost is quadratic in the keys of a mapping, and which stores the
// whole path of every value.
func checkLimits(tokens token.Tokens) *Error {
	if len(tokens) > maxTokens {
		return &Error{Message: fmt.Sprintf("more than %d YAML tokens", maxTokens)}
	}
	var (
		keys, flowDepth int
		indents         []int // the columns of the open block collections
	)
	open := func(t *token.Token) {
		for flowDepth == 0 && len(indents) > 0 && indents[len(indents)-1] >= t.Position.Column {
			indents = indents[:len(indents)-1]
		}
		if flowDepth == 0 {
			indents = append(indents, t.Position.Column)
		}
	}
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flowDepth++
		case token.SequenceEndType, token.MappingEndType:
			flowDepth = max(0, flowDepth-1)
		case token.MappingKeyType:
			return &Error{t.Position.Line, "a key must be plain text"}
		case token.SequenceEntryType:
			if flowDepth > 0 {
				return &Error{t.Position.Line, `not valid YAML: inside [] or {}, write a lone dash in quotes: "-"`}
			}
			open(t)
		case token.MappingValueType:
			key := tokens[max(0, i-1)]
			if keys++; keys > maxKeys {
				return &Error{t.Position.Line, fmt.Sprintf("more than %d keys", maxKeys)}
			}
			if len(key.Value) > maxKeyLength {
				return &Error{t.Position.Line, fmt.Sprintf("a key longer than %d bytes", maxKeyLength)}
			}
			open(key)
		}
		if len(indents)+flowDepth > maxDepth {
			return &Error{t.Position.Line, tooDeep}
		}
	}
	return nil
}
