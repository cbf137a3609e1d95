// Package protobuf reads Protobuf messages straight into columns, and writes rows as such messages.
//
// A schema is parsed by protocompile. Each message type is then compiled once into a table from field numbers to
// what is done with them. The files in builtin declare the types that registries know without being sent them.
package protobuf

import (
	"cmp"
	"context"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
	"github.com/windrowml/windrow/internal/suggest"
)

//go:embed builtin
var builtin embed.FS

// rootName is the name under which a schema's own text is compiled.
const rootName = "(schema)"

// File is a parsed schema. It is safe for concurrent use.
type File struct{ file protoreflect.FileDescriptor }

// Parse parses a .proto file's text, or its descriptor in base64. read gives the files that it imports, in either
// form, and is not asked for those that are built in.
func Parse(text string, read func(path string) (string, error)) (*File, error) {
	standard := protocompile.WithStandardImports(protocompile.CompositeResolver{})
	find := func(path string) (protocompile.SearchResult, error) {
		if path == rootName {
			return asResult(path, text), nil
		}
		if result, err := standard.FindFileByPath(path); err == nil {
			return result, nil
		}
		if text, err := builtin.ReadFile("builtin/" + path); err == nil {
			return asResult(path, string(text)), nil
		}
		text, err := read(path)
		return asResult(path, text), err
	}
	compiler := protocompile.Compiler{Resolver: protocompile.ResolverFunc(find), MaxParallelism: 1}
	files, err := compiler.Compile(context.Background(), rootName)
	if err != nil {
		return nil, errors.New(strings.NewReplacer(rootName+": ", "", rootName+":", "line ").Replace(err.Error()))
	}
	return &File{files[0]}, nil
}

func asResult(path, text string) protocompile.SearchResult {
	descriptor := new(descriptorpb.FileDescriptorProto)
	if b, err := base64.StdEncoding.DecodeString(text); err == nil && len(b) > 0 && proto.Unmarshal(b, descriptor) == nil {
		descriptor.Name = &path
		addJSONNames(descriptor.MessageType)
		return protocompile.SearchResult{Proto: descriptor}
	}
	return protocompile.SearchResult{Source: strings.NewReader(text)}
}

// addJSONNames gives fields the names that Python's descriptors leave out, and that the compiler wants.
func addJSONNames(messages []*descriptorpb.DescriptorProto) {
	for _, m := range messages {
		addJSONNames(m.NestedType)
		for _, f := range m.Field {
			words := strings.Split(f.GetName(), "_")
			for i, word := range words[1:] {
				first := min(len(word), 1)
				words[i+1] = strings.ToUpper(word[:first]) + word[first:]
			}
			f.JsonName = cmp.Or(f.JsonName, new(strings.Join(words, "")))
		}
	}
}

// Imports lists the files that this one imports itself.
func (f *File) Imports() (paths []string) {
	for i := range f.file.Imports().Len() {
		paths = append(paths, f.file.Imports().Get(i).Path())
	}
	return paths
}

// Serialized returns the file's descriptor in base64, which is how some clients ask for it.
func (f *File) Serialized() (string, error) {
	b, err := proto.Marshal(protodesc.ToFileDescriptorProto(f.file))
	return base64.StdEncoding.EncodeToString(b), err
}

// Message is one message type of a file.
type Message struct {
	message protoreflect.MessageDescriptor
}

// At returns the message that a path of indexes leads to, or nil.
func (f *File) At(indexes []int64) *Message {
	messages, found := f.file.Messages(), (*Message)(nil)
	for _, index := range indexes {
		if index < 0 || index >= int64(messages.Len()) {
			return nil
		}
		found = &Message{messages.Get(int(index))}
		messages = found.message.Messages()
	}
	return found
}

// Named returns the message with that name, with or without its package, or for "" the first.
func (f *File) Named(name string) (*Message, error) {
	var names []string
	for queue := []protoreflect.MessageDescriptors{f.file.Messages()}; len(queue) > 0; queue = queue[1:] {
		for i := range queue[0].Len() {
			m := queue[0].Get(i)
			if name == "" || strings.HasSuffix("."+string(m.FullName()), "."+name) {
				return &Message{m}, nil
			}
			names, queue = append(names, string(m.Name())), append(queue, m.Messages())
		}
	}
	if name == "" {
		return nil, errors.New("the schema has no message")
	}
	return nil, fmt.Errorf("the schema has no message %q%s", name, suggest.Hint(name, names))
}

// Name returns the full name.
func (m *Message) Name() string { return string(m.message.FullName()) }

// Indexes is the inverse of [File.At].
func (m *Message) Indexes() (indexes []int64) {
	for d := protoreflect.Descriptor(m.message); d.Parent() != nil; d = d.Parent() {
		indexes = slices.Insert(indexes, 0, int64(d.Index()))
	}
	return indexes
}

// Columns returns a column for each field, with those of nested messages spread out.
func (m *Message) Columns() (*arrow.Schema, error) {
	var columns mapping.Listing
	listColumns(&columns, m.message, "", nil)
	return columns.Schema()
}

func listColumns(columns *mapping.Listing, m protoreflect.MessageDescriptor, path string, around []protoreflect.FullName) {
	around = append(around, m.FullName())
	for i := 0; i < m.Fields().Len() && columns.Spend(); i++ {
		f := m.Fields().Get(i)
		name, typeName := mapping.Join(path, string(f.Name())), "string"
		switch inner := f.Message(); {
		case inner == nil:
			typeName = leafOf(f).ColumnType()
		case wellKnownOf(inner) != nil:
			typeName = wellKnownOf(inner).columnType
		case f.Cardinality() != protoreflect.Repeated && inner.ParentFile().Package() != "google.protobuf" &&
			len(around) < column.MaxDepth-1 && !slices.Contains(around, inner.FullName()):
			listColumns(columns, inner, name, around)
			continue
		}
		if f.IsList() {
			typeName = "list<" + typeName + ">"
		}
		columns.Add(name, typeName)
	}
}
