package protobuf

import (
	"bytes"
	"encoding/json"
	"errors"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

// The library's own errors may quote the message.
var (
	errNested = errors.New("invalid Protobuf: a nested message is malformed, or nested over 64 levels deep")
	errNoJSON = errors.New("a nested message has no JSON form, as with an Any of an unknown type; declare the column as binary")
	errLarge  = errors.New("a nested message of over 4 MiB cannot be read as JSON; declare the column as binary")
)

// maxJSONSource bounds the memory of this path, which builds an object for each nested message.
const maxJSONSource = 4 << 20

// appendJSON appends a message in Protobuf's own JSON form.
func appendJSON(dst, encoded []byte, m protoreflect.MessageDescriptor) ([]byte, error) {
	if len(encoded) > maxJSONSource {
		return dst, errLarge
	}
	message := dynamicpb.NewMessage(m)
	if (proto.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true, RecursionLimit: column.MaxDepth}).Unmarshal(encoded, message) != nil {
		return dst, errNested
	}
	// With no types to look in, an Any cannot nest messages past the limit above.
	text, err := protojson.MarshalOptions{AllowPartial: true, UseProtoNames: true, Resolver: new(protoregistry.Types)}.Marshal(message)
	if err != nil {
		return dst, errNoJSON
	}
	out := bytes.NewBuffer(dst)
	if json.Compact(out, text) != nil { // the library varies its spacing on purpose
		return dst, errNoJSON
	}
	return out.Bytes(), mapping.CheckJSON(out.Bytes())
}

// appendFieldJSON appends a repeated field or a map, given a message that holds nothing else.
func appendFieldJSON(dst, encoded []byte, f protoreflect.FieldDescriptor) ([]byte, error) {
	text, err := appendJSON(nil, encoded, f.ContainingMessage())
	if _, member, found := bytes.Cut(text, []byte(":")); found && err == nil {
		return append(dst, member[:len(member)-1]...), nil
	}
	if f.IsMap() {
		return append(dst, "{}"...), err
	}
	return append(dst, "[]"...), err
}
