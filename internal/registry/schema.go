// Package registry reads and writes messages whose schemas are kept in a Confluent Schema Registry.
//
// A message names its writer's schema by an id, before its payload or in a header. A [Cache] asks the registry for each
// id once, and a worker's [Decoder] compiles that schema once into a program that appends straight to the job's
// columns. The columns are the reader's schema: they are settled when the job is planned, and matched to each writer's
// fields by name. An [Output] goes the other way, with one schema for a whole run.
//
// A message that cannot be read is a bad record. A registry that cannot be asked says nothing about the message, and
// gives an [UnavailableError], which must fail the job.
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/internal/registry/internal/avro"
	"github.com/windrowml/windrow/internal/registry/internal/jsonschema"
	"github.com/windrowml/windrow/internal/registry/internal/protobuf"
)

// Format is a schema language and its encoding, as a job names it.
type Format string

// The formats.
const (
	Avro       Format = "avro"
	Protobuf   Format = "protobuf"
	JSONSchema Format = "json_schema"
)

// Formats lists their names.
func Formats() []string { return []string{string(Avro), string(Protobuf), string(JSONSchema)} }

// typeNames are the registry's. Avro is its default, and old ones take no other word for that.
var typeNames = map[Format]string{Avro: "", Protobuf: "PROTOBUF", JSONSchema: "JSON"}

// FormatOf returns the format of a registry's schema.
func FormatOf(s api.Schema) Format {
	if s.Type == "JSON" {
		return JSONSchema
	}
	return cmp.Or(Format(strings.ToLower(s.Type)), Avro)
}

// Limits of one schema with all that it refers to.
const (
	maxReferences  = 1000
	maxSchemaBytes = api.MaxBodyBytes
)

var errLargeSchema = fmt.Errorf("the schema and its references are over %d files or %d MiB", maxReferences, maxSchemaBytes>>20)

// Schema is a parsed schema. It is safe for concurrent use.
type Schema struct {
	Format Format
	text   string
	// files are the texts that it refers to, by the names that it knows them by.
	files map[string]string

	avro    *avro.Schema
	file    *protobuf.File
	message *protobuf.Message // of the file, once one is selected
	json    *jsonschema.Schema
}

// parse takes references in order for Avro, and through read for the others.
func parse(format Format, text string, references []string, read func(name string) (string, error)) (_ *Schema, err error) {
	s := &Schema{Format: format, text: text, files: map[string]string{}}
	var mu sync.Mutex
	remember := func(name string) (text string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if text = s.files[name]; text == "" && len(s.files) >= maxReferences {
			return "", errLargeSchema
		} else if text == "" {
			text, err = read(name)
			s.files[name] = text
		}
		return text, err
	}
	switch format {
	case Avro:
		s.avro, err = avro.Parse(text, references)
	case Protobuf:
		s.file, err = protobuf.Parse(text, remember)
	case JSONSchema:
		s.json, err = jsonschema.Parse(text, remember)
	default:
		err = fmt.Errorf("unknown type of schema %.20q", format)
	}
	return s, err
}

// Select returns the schema as one of its Protobuf messages, for "" the first. Other formats have no choice.
func (s *Schema) Select(name string) (_ *Schema, err error) {
	selected := *s
	if s.file != nil {
		selected.message, err = s.file.Named(name)
	}
	return &selected, err
}

// Name returns the full name of the record or the selected message, or a JSON Schema's title. It may be empty.
func (s *Schema) Name() string {
	switch s.Format {
	case Avro:
		return s.avro.Name()
	case Protobuf:
		return s.message.Name()
	}
	return s.json.Name()
}

// Columns returns those that hold every field of the record or the selected message.
func (s *Schema) Columns() (*arrow.Schema, error) {
	switch s.Format {
	case Avro:
		return s.avro.Columns()
	case Protobuf:
		return s.message.Columns()
	}
	return s.json.Columns()
}

// Serialized returns a Protobuf schema as its descriptor in base64, and any other as its text.
func (s *Schema) Serialized() (string, error) {
	if s.file == nil {
		return s.text, nil
	}
	return s.file.Serialized()
}

// FormatOfFile goes by the extension, and returns "" if that says nothing.
func FormatOfFile(path string) Format {
	return map[string]Format{".avsc": Avro, ".proto": Protobuf, ".json": JSONSchema}[strings.ToLower(filepath.Ext(path))]
}

// ReadFile parses a schema file and selects a message. What it imports is looked for beside it, and then in each folder above.
func ReadFile(format Format, path, message string) (*Schema, error) {
	if other := FormatOfFile(path); other != "" && other != JSONSchema && other != format {
		return nil, fmt.Errorf("%s is a schema for %s, but the format is %s", path, other, format)
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	s, err := parse(format, text, nil, func(name string) (string, error) {
		dir, err := filepath.Abs(filepath.Dir(path))
		for ; err == nil && filepath.IsLocal(name) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if text, err := readText(filepath.Join(dir, name)); !errors.Is(err, os.ErrNotExist) {
				return text, err
			}
		}
		return "", fmt.Errorf("%q is neither beside the schema nor in a folder above it", name)
	})
	if err == nil {
		s, err = s.Select(message)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSchemaBytes+1))
	if len(text) > maxSchemaBytes {
		return "", fmt.Errorf("%s: %w", path, errLargeSchema)
	}
	return string(text), err
}

// UnavailableError says that the registry could not be asked, or refused to answer.
type UnavailableError struct{ error }

func (e UnavailableError) Unwrap() error { return e.error }

// Follower gives the schema that a reference names, as [api.Client.Follow] does.
type Follower func(context.Context, api.Reference) (api.Schema, error)

// Resolve fetches all that a registry's schema refers to, and parses it.
func Resolve(ctx context.Context, s api.Schema, follow Follower) (*Schema, error) {
	var ordered []string
	files, seen, size := map[string]string{}, map[api.Reference]bool{}, len(s.Text)
	var gather func(api.Schema) error
	gather = func(s api.Schema) error {
		for _, reference := range s.References {
			if seen[reference] {
				continue
			}
			seen[reference] = true
			target, err := follow(ctx, reference)
			if err != nil && !api.IsMissing(err) {
				return UnavailableError{err}
			} else if err != nil {
				return err
			}
			if size += len(target.Text); size > maxSchemaBytes || len(seen) > maxReferences {
				return errLargeSchema
			}
			if err := gather(target); err != nil {
				return err
			}
			ordered, files[reference.Name] = append(ordered, target.Text), target.Text
		}
		return nil
	}
	if err := gather(s); err != nil {
		return nil, err
	}
	return parse(FormatOf(s), s.Text, ordered, func(name string) (string, error) {
		if text, ok := files[name]; ok {
			return text, nil
		}
		return "", fmt.Errorf("%q is not among the schema's references", name)
	})
}

// Latest returns a subject's newest schema with a message selected, and its identity.
func Latest(ctx context.Context, client *api.Client, subject, message string) (*Schema, api.Schema, error) {
	found, err := client.Latest(ctx, subject)
	if err != nil {
		return nil, found, err
	}
	s, err := Resolve(ctx, found, client.Follow)
	if err == nil {
		s, err = s.Select(message)
	}
	if err != nil {
		return nil, found, fmt.Errorf("version %d of subject %q: %w", found.Version, subject, err)
	}
	return s, found, nil
}
