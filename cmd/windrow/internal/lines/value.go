package lines

import "encoding/json"

// Unquoted returns a JSON string's content, nil for null, and the JSON of anything else.
func Unquoted(value json.RawMessage) []byte {
	var text *string
	switch {
	case json.Unmarshal(value, &text) != nil:
		return value
	case text == nil:
		return nil
	}
	return []byte(*text)
}
