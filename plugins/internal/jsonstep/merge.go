package jsonstep

import (
	"bytes"
	"encoding/json"
)

// merger knows which of a message's fields go on.
type merger struct {
	listed   map[string]bool
	unlisted bool
}

func newMerger(keep, results []string) merger {
	m := merger{listed: map[string]bool{}, unlisted: keep == nil}
	for _, name := range keep {
		m.listed[name] = true
	}
	for _, name := range results {
		m.listed[name] = false
	}
	return m
}

// Keeps reports whether a message's top-level field goes on. One with the name of a result gives way to that.
func (m merger) Keeps(name string) bool {
	if kept, ok := m.listed[name]; ok {
		return kept
	}
	return m.unlisted
}

// Merge returns a new object of a message's kept fields and then its [Outcome.Results].
func (m merger) Merge(message, results []byte) []byte {
	merged := append(make([]byte, 0, len(message)+len(results)), '{')
	for rest, _ := inside(message); len(rest) > 0; {
		var key, member []byte
		if key, member, rest = cutMember(rest); m.Keeps(unquote(key)) {
			merged = append(append(merged, member...), ',')
		}
	}
	return append(merged, results[1:]...)
}

// inside returns what stands between an object's braces.
func inside(message []byte) (members []byte, isObject bool) {
	members, opened := bytes.CutPrefix(bytes.TrimSpace(bytes.TrimPrefix(message, []byte("\ufeff"))), []byte("{"))
	members, closed := bytes.CutSuffix(members, []byte("}"))
	return bytes.TrimSpace(members), opened && closed
}

// cutMember splits off the first of some members, whose syntax the decoder has checked. The key keeps its quotes.
// encoding/json would not do, as it refuses the bare NaN that Python writes and the decoder reads.
func cutMember(members []byte) (key, member, rest []byte) {
	depth := 0
	for i := 0; i < len(members); i++ {
		switch members[i] {
		case '"':
			start := i
			for i++; members[i] != '"'; i++ {
				if members[i] == '\\' {
					i++
				}
			}
			if key == nil {
				key = members[start : i+1]
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',':
			if depth == 0 {
				return key, bytes.TrimSpace(members[:i]), members[i+1:]
			}
		}
	}
	return key, bytes.TrimSpace(members), nil
}

func unquote(key []byte) string {
	if bytes.IndexByte(key, '\\') < 0 {
		return string(key[1 : len(key)-1])
	}
	var name string
	_ = json.Unmarshal(key, &name) // a key that it refuses matches no name
	return name
}
