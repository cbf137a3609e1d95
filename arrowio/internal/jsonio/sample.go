package jsonio

import (
	"fmt"

	"github.com/windrowml/windrow/arrowio/internal/infer"
	"github.com/windrowml/windrow/internal/column"
)

const maxPathBytes = 1024

// ErrTooWide is the cause when objects have more keys than a table can have columns.
var ErrTooWide = fmt.Errorf("over %d different keys, or one over %d bytes; declare the columns to read in a schema; %s",
	column.MaxColumns, maxPathBytes, RecordsAdvice)

// RecordsAdvice is for JSON that may hold a whole table in one object.
const RecordsAdvice = `a table from pandas must be saved with to_json(orient="records")`

// Sampler gathers evidence of types from JSON records.
type Sampler struct {
	lexer
	Table infer.Table
	path  []byte
	line  int64
}

// Add looks at one record. If that is not well-formed, it leaves no evidence.
func (s *Sampler) Add(b []byte, line int64) *column.Error {
	s.line, s.path, s.TrailingCommas = line, s.path[:0], true
	if s.rows(b, 0, func(i int) int { return s.skip(b, i, 0) }) && s.rows(b, 0, func(i int) int { return s.object(b, i) }) {
		return nil
	}
	return &s.failure
}

// object needs no count of its depth, as Add has checked it.
func (s *Sampler) object(b []byte, i int) int {
	prefix := len(s.path)
	defer func() { s.path = s.path[:prefix] }()
	return s.members(b, i, 0, func(key []byte, i int) int {
		s.path = append(s.path[:prefix], key...)
		if len(s.path) > maxPathBytes {
			return s.fail(b, i, ErrTooWide)
		}
		evidence := s.Table.Column(s.path)
		if s.Table.Len() > column.MaxColumns {
			return s.fail(b, i, ErrTooWide)
		}
		if b[i] != '{' {
			return s.observe(evidence, b, i)
		}
		evidence.AddObject(at(b, skipSpace(b, i+1)) != '}')
		s.path = append(s.path, '.')
		return s.object(b, i)
	})
}

func (s *Sampler) observe(evidence *infer.Evidence, b []byte, i int) int {
	switch b[i] {
	case '"':
		text, end := s.text(b, i)
		evidence.AddString(text, s.line)
		return end
	case '[':
		items := evidence.AddList()
		return s.items(b, i, 0, func(i int) int { return s.observe(items, b, i) })
	case '{':
		evidence.AddObject(false)
		return s.skip(b, i, 0)
	}
	end := s.token(b, i)
	evidence.AddBare(b[i:end], s.line)
	return end
}
