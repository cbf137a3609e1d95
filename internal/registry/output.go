package registry

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/internal/registry/internal/avro"
	"github.com/windrowml/windrow/internal/registry/internal/jsonschema"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
	"github.com/windrowml/windrow/internal/registry/internal/protobuf"
)

// Mode says how an output's schema gets its id.
type Mode string

// The modes.
const (
	Register Mode = "register" // add it to the subject, unless it is there
	Existing Mode = "existing" // it must be there
	Newest   Mode = "latest"   // write with the subject's newest schema instead
)

// Strategy says how a subject is named.
type Strategy string

// The strategies, which are Confluent's.
const (
	ByTopic       Strategy = "topic"
	ByRecord      Strategy = "record"
	ByTopicRecord Strategy = "topic_record"
)

// Output says how rows become keys or values.
type Output struct {
	Format Format
	// Input is the schema of the batches, and Columns are the indexes of those to write. A key has one.
	Input   *arrow.Schema
	Columns []int
	IsKey   bool
	// Strict refuses a column that the schema has no field for, which is otherwise left out.
	Strict bool
	// Schema is nil to derive one from the columns, or with [Newest].
	Schema *Schema
	// Name is that of a derived record, or of the message to select.
	Name string
	Mode Mode
	// Subject, if set, overrides Strategy.
	Subject, Topic string
	Strategy       Strategy
	// InHeader names the schema by its GUID in a header, not by its id before the payload.
	InHeader bool

	frame []byte
}

// Plan settles the schema, unless the registry will, and the subject. It dials nothing.
func (o *Output) Plan() (err error) {
	name := o.Name
	if o.Schema == nil && o.Mode != Newest {
		if o.Schema, err = o.derive(); err != nil {
			return err
		}
	}
	if o.Schema != nil {
		if name, err = o.Schema.Name(), o.check(); err != nil {
			return err
		}
	}
	switch {
	case o.Subject != "":
	case o.Strategy == ByTopic, o.IsKey && name == "": // as a key that is a plain string has no name
		o.Subject = o.Topic + map[bool]string{false: "-value", true: "-key"}[o.IsKey]
	case name == "":
		return fmt.Errorf("subject_strategy: %s needs the record's name; set record_name, or give the schema a name or a title", o.Strategy)
	case o.Strategy == ByRecord:
		o.Subject = name
	default:
		o.Subject = o.Topic + "-" + name
	}
	return nil
}

// emptySources stand for the columns when there are no rows yet.
func (o *Output) emptySources() (*mapping.Source, error) {
	builder := array.NewRecordBuilder(memory.NewGoAllocator(), o.Input)
	return o.sources(builder.NewRecord())
}

func (o *Output) sources(rec arrow.Record) (*mapping.Source, error) {
	names, columns := make([]string, len(o.Columns)), make([]arrow.Array, len(o.Columns))
	for i, index := range o.Columns {
		names[i], columns[i] = rec.ColumnName(index), rec.Column(index)
	}
	if o.IsKey {
		return mapping.NewSource(names[0][strings.LastIndexByte(names[0], '.')+1:], names[0], columns[0]), nil
	}
	return mapping.NewSources(names, columns)
}

func (o *Output) derive() (*Schema, error) {
	source, err := o.emptySources()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(o.Name, map[bool]string{false: "windrow.Row", true: "windrow.Key"}[o.IsKey])
	derive := map[Format]func(*mapping.Source, string) (string, error){Avro: avro.Derive, Protobuf: protobuf.Derive, JSONSchema: jsonschema.Derive}
	text, err := derive[o.Format](source, name)
	if err != nil {
		return nil, err
	}
	s, err := parse(o.Format, text, nil, func(string) (string, error) { return "", errors.New("not built in") })
	if err != nil {
		return nil, fmt.Errorf("the columns make no valid schema: %w", err)
	}
	return s.Select("")
}

func (s *Schema) bind(source *mapping.Source) (mapping.Writer, error) {
	switch s.Format {
	case Avro:
		return s.avro.Bind(source)
	case Protobuf:
		return s.message.Bind(source)
	}
	return s.json.Bind(source)
}

// check finds out whether the columns' types suit the schema.
func (o *Output) check() error {
	source, err := o.emptySources()
	if err == nil {
		_, err = o.Schema.bind(source)
	}
	if err != nil || o.IsKey {
		return err
	}
	if unused := source.Unused(); len(unused) > 0 && o.Strict {
		return fmt.Errorf("the schema has no field for column %q%s", unused[0], hint(unused[0], o.Schema))
	}
	for _, child := range source.Children {
		if child.Used {
			return nil
		}
	}
	return errors.New("the schema has no field for any of the columns")
}

// Open follows Plan, and returns the output with the id that its messages will name.
func (o Output) Open(ctx context.Context, client *api.Client) (_ *Output, err error) {
	var found api.Schema
	if o.Mode != Newest {
		found, err = o.publish(ctx, client, o.Subject, o.Schema.text, o.InHeader)
	} else if o.Schema, found, err = Latest(ctx, client, o.Subject, o.Name); err == nil {
		if o.Schema.Format != o.Format {
			err = fmt.Errorf("subject %q is %s, but the format is %s", o.Subject, o.Schema.Format, o.Format)
		} else if err = o.check(); err != nil {
			err = fmt.Errorf("version %d of subject %q: %w", found.Version, o.Subject, err)
		}
	}
	if err != nil {
		return nil, err
	}
	o.frame = binary.BigEndian.AppendUint32([]byte{magicID}, found.ID)
	if o.InHeader {
		o.frame, err = hex.AppendDecode([]byte{magicGUID}, []byte(strings.ReplaceAll(found.GUID, "-", "")))
		if err != nil || len(o.frame) != guidSize {
			return nil, fmt.Errorf("%s gives schemas no GUID, which a header needs; use schema_id: prefix", client)
		}
	}
	if o.Schema.message != nil {
		o.frame = appendIndexes(o.frame, o.Schema.message.Indexes())
	}
	return &o, nil
}

// publish registers or finds a text, after the files that it refers to, each of which has its own name as its subject.
// Only with whole is the result sure to have more than the id.
func (o *Output) publish(ctx context.Context, client *api.Client, subject, text string, whole bool) (api.Schema, error) {
	done := map[string]int{}
	var publish func(subject, text string, whole bool) (api.Schema, error)
	publish = func(subject, text string, whole bool) (found api.Schema, err error) {
		request := api.Schema{Type: typeNames[o.Format], Text: text}
		for _, name := range o.Schema.references(text) {
			version, seen := done[name]
			if seen && version == 0 {
				return found, fmt.Errorf("%q refers to itself through other files, which a registry cannot hold", name)
			} else if !seen {
				done[name] = 0
				if found, err = publish(name, o.Schema.files[name], true); err != nil {
					return found, err
				}
				done[name] = found.Version
			}
			request.References = append(request.References, api.Reference{Name: name, Subject: name, Version: done[name]})
		}
		if o.Mode == Register {
			if found, err = client.Register(ctx, subject, request); err != nil || !whole || found.Version > 0 && found.GUID != "" {
				return found, err
			}
		}
		return client.Find(ctx, subject, request)
	}
	return publish(subject, text, whole)
}

// references lists those of the schema's files that one text, which has been parsed before, asks for.
func (s *Schema) references(text string) (names []string) {
	if len(s.files) == 0 {
		return nil
	}
	again, _ := parse(s.Format, text, nil, func(name string) (string, error) { return s.files[name], nil })
	if again.file == nil {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(again.files)), func(name string) bool { return s.files[name] == text })
	}
	return slices.DeleteFunc(again.file.Imports(), func(name string) bool { return s.files[name] == "" })
}

// Header returns the value of the header that names the schema, or nil if that goes before the payload.
func (o *Output) Header() []byte {
	if o.InHeader {
		return o.frame
	}
	return nil
}

// Bind returns the function that appends a row of rec as a message. It is for one goroutine, and borrows rec.
func (o *Output) Bind(rec arrow.Record) (func(dst []byte, row int) ([]byte, error), error) {
	source, err := o.sources(rec)
	if err != nil {
		return nil, err
	}
	write, err := o.Schema.bind(source)
	if o.InHeader {
		return write, err
	}
	return func(dst []byte, row int) ([]byte, error) { return write(append(dst, o.frame...), row) }, err
}
