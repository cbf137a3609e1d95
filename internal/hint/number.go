package hint

import "github.com/apache/arrow/go/v15/arrow"

const anyNumberKey = "windrow.any_number"

// AnyNumber asks for floats only where the input leaves a column in doubt, so an id that is read as integers stays so.
func AnyNumber(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true,
		Metadata: arrow.NewMetadata([]string{anyNumberKey}, []string{"true"})}
}

// IsAnyNumber reports whether a want is from [AnyNumber].
func IsAnyNumber(want arrow.Field) bool { return want.Metadata.FindKey(anyNumberKey) >= 0 }
