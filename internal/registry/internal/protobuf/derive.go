package protobuf

import (
	"fmt"
	"strings"

	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

var typeNames = map[mapping.Kind]string{
	mapping.Bool: "bool", mapping.Int32: "int32", mapping.Int64: "int64", mapping.Uint32: "uint32", mapping.Uint64: "uint64",
	mapping.Float32: "float", mapping.Float64: "double", mapping.String: "string", mapping.Bytes: "bytes",
	mapping.Date: ".google.type.Date", mapping.Timestamp: ".google.protobuf.Timestamp",
}

// Derive returns the schema of a message that holds a source. Fields are numbered in order, and tell null from zero.
func Derive(source *mapping.Source, name string) (string, error) {
	if !source.IsRecord() {
		source = &mapping.Source{Children: []*mapping.Source{source}}
	}
	dot := strings.LastIndexByte(name, '.')
	body, err := deriveMessage(source, name[dot+1:], "")
	text := "syntax = \"proto3\";\n"
	if dot > 0 {
		text += "package " + name[:dot] + ";\n"
	}
	if strings.Contains(body, typeNames[mapping.Timestamp]) {
		text += "import \"google/protobuf/timestamp.proto\";\n"
	}
	if strings.Contains(body, typeNames[mapping.Date]) {
		text += "import \"google/type/date.proto\";\n"
	}
	return text + body, err
}

func deriveMessage(s *mapping.Source, name, indent string) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "%smessage %s {\n", indent, name)
	for i, child := range s.Children {
		if err := child.CheckName(); err != nil {
			return "", err
		}
		item, form := child, "optional %s"
		if _, values := child.Entries(); values != nil {
			item, form = values, "map<string, %s>"
		} else if items := child.Items(); items != nil {
			item, form = items, "repeated %s"
		}
		typeName := child.Name + "_message"
		if leaf := item.Leaf(); leaf != nil {
			typeName = typeNames[leaf.Kind]
		} else if !item.IsRecord() {
			return "", child.Mismatch("Protobuf, whose lists and maps cannot hold others")
		} else if inner, err := deriveMessage(item, typeName, indent+"  "); err == nil {
			text.WriteString(inner)
		} else {
			return "", err
		}
		fmt.Fprintf(&text, "%s  %s %s = %d;\n", indent, fmt.Sprintf(form, typeName), child.Name, i+1)
	}
	return text.String() + indent + "}\n", nil
}
