package yamltree

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// The text is not quoted, since it may be a password that happens to hold "${".
var errReference = errors.New("a variable is written ${NAME} or ${NAME:-default}; write $${ for a literal ${")

// expand replaces ${NAME} and ${NAME:-default}. What the environment gives is never scanned again.
func expand(text string, lookupEnv func(string) (string, bool)) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text, nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			out.WriteString(literal + "${")
			text = rest
			continue
		}
		end := closingBrace(rest)
		if end < 0 {
			return "", errReference
		}
		value, err := resolve(rest[:end], lookupEnv)
		if err != nil {
			return "", err
		}
		out.WriteString(before + value)
		if out.Len() > MaxSize {
			return "", errors.New(tooLargeExpanded)
		}
		text = rest[end+1:]
	}
}

func resolve(reference string, lookupEnv func(string) (string, bool)) (string, error) {
	name, fallback, hasFallback := strings.Cut(reference, ":-")
	if !variableName.MatchString(name) {
		return "", errReference
	}
	var value string
	var set bool
	if lookupEnv != nil {
		value, set = lookupEnv(name)
	}
	switch {
	case hasFallback && value == "":
		return expand(fallback, lookupEnv)
	case !set:
		return "", fmt.Errorf("environment variable %s is not set; set it, or write ${%[1]s:-default}", name)
	}
	return value, nil
}

// closingBrace finds the end of a reference whose default may hold braces of its own.
func closingBrace(text string) int {
	depth := 0
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth == 0 {
				return i
			}
			depth--
		}
	}
	return -1
}
