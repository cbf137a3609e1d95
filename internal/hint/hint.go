// Package hint holds the wants, beside plain types, that a node can have of a source that infers its columns.
package hint

import "github.com/apache/arrow/go/v15/arrow"

const textKey = "windrow.parsed_later"

var openType = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.PrimitiveTypes.Float64}

// Open asks for a column under any spelling of its name, and leaves its type to the source.
func Open(name string) arrow.Field { return arrow.Field{Name: name, Type: openType, Nullable: true} }

// Unparsed asks for the text of a column of numbers or dates. It is for a node that parses them itself, and counts a
// stray value where the source would refuse its record. It is [Open] to whoever does not look for it, and it must
// become so where another node reads the column too, or where only the source knows how the values are written.
func Unparsed(name string) arrow.Field {
	field := Open(name)
	field.Metadata = arrow.NewMetadata([]string{textKey}, []string{"true"})
	return field
}

// IsUnparsed reports whether a want is from [Unparsed].
func IsUnparsed(want arrow.Field) bool { return want.Metadata.FindKey(textKey) >= 0 }

// IsOpen reports whether a want is from [Open] or [Unparsed].
func IsOpen(want arrow.Field) bool { return want.Type.ID() == arrow.DICTIONARY }
