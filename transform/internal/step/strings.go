package step

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Strings is a list of a user's texts in a stored step. Unlike []string, it keeps bytes that are not UTF-8.
type Strings []string

// quoted starts an entry that is stored in Go's quoted form.
const quoted = "\x00"

// MarshalJSON implements [json.Marshaler].
func (s Strings) MarshalJSON() ([]byte, error) {
	safe := make([]string, len(s))
	for i, text := range s {
		if safe[i] = text; !utf8.ValidString(text) || strings.HasPrefix(text, quoted) {
			safe[i] = quoted + strconv.QuoteToASCII(text)
		}
	}
	return json.Marshal(safe)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Strings) UnmarshalJSON(data []byte) (err error) {
	if err := json.Unmarshal(data, (*[]string)(s)); err != nil {
		return err
	}
	for i, text := range *s {
		if rest, ok := strings.CutPrefix(text, quoted); ok {
			if (*s)[i], err = strconv.Unquote(rest); err != nil {
				return err
			}
		}
	}
	return nil
}
