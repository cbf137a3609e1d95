// Package scaffold writes a first job for a model.
package scaffold

import (
	_ "embed"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
)

// Options says what the job reads and writes.
type Options struct {
	Model modelfile.Settings
	// Input is a file to read. If it is empty, the job reads Topic.
	Input, Topic string
	// Keep lists the columns that are written beside the prediction. In a topic, the first is also the key.
	Keep []string
	// Dir is where the job will be saved, which is where its relative paths start.
	Dir string
}

//go:embed job.yaml.tmpl
var jobText string

var jobTemplate = template.Must(template.New("job").Funcs(template.FuncMap{"key": key, "value": value, "list": list}).Parse(jobText))

type column struct{ Name, Type, Note string }

// Job returns the text of a job file.
func Job(file *modelfile.File, options Options) (string, error) {
	data := struct {
		Options
		Name, Prefix  string
		Store, Types  string
		Schema        []column
		Emit, Written []string
		Unparsed      bool // the schema leaves numbers or dates to a transform
		Respelt       bool // a feature's name may differ from its column's
	}{Options: options, Name: nameOf(options.Model.Path)}
	data.Model.Path, data.Model.Categories = options.relative(options.Model.Path), options.relative(options.Model.Categories)
	data.Input = options.relative(options.Input)

	var features []column
	declared := map[string]bool{}
	bundle, _ := file.Bundle()
	for _, input := range file.Inputs() {
		if id := input.Type.ID(); bundle.Transform != nil && (arrow.IsInteger(id) || arrow.IsFloating(id)) && !slices.Contains(options.Keep, input.Name) {
			input.Type, data.Unparsed = arrow.BinaryTypes.String, true
		}
		declared[input.Name], features = true, append(features, column{Name: input.Name, Type: arrowio.TypeName(input)})
		data.Respelt = data.Respelt || bundle.Transform == nil && file.Ensemble().Info().Library == "lightgbm" && strings.Contains(input.Name, "_")
	}
	for _, name := range options.Keep {
		if !declared[name] {
			data.Schema = append(data.Schema, column{name, "string", "not a feature: only passed on"})
		}
		declared[name] = true
	}
	data.Schema = append(data.Schema, features...)
	if data.Emit = []string{"prediction"}; len(bundle.Labels.Classes) > 0 {
		data.Emit = []string{"label", "prediction"}
	}
	for slices.ContainsFunc(data.Emit, func(name string) bool { return declared[data.Prefix+name] }) {
		data.Prefix += "new_"
	}
	data.Written = slices.Clone(options.Keep)
	for _, name := range data.Emit {
		data.Written = append(data.Written, data.Prefix+name)
	}

	if file.Store != "" && file.Store == options.Model.Path {
		data.Store, data.Types = data.Model.Path, resultTypes(file, data.Emit)
	}
	if !store.IsDirectory(options.Model.Path) {
		if data.Store == "" {
			return "", errors.New("a job follows a topic's serving version: leave out the @VERSION")
		}
		data.Store = file.Store
	}

	var b strings.Builder
	err := jobTemplate.Execute(&b, data)
	return b.String(), err
}

// resultTypes lets a job start whatever its store then holds.
func resultTypes(file *modelfile.File, emit []string) string {
	var types []string
	for _, name := range emit {
		if fields, err := file.Fields(model.Output(name)); err == nil {
			types = append(types, name+": "+arrowio.TypeName(fields[0]))
		}
	}
	return "{" + strings.Join(types, ", ") + "}"
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// nameOf makes a name that also suits a consumer group and a file.
func nameOf(modelPath string) string {
	base := filepath.Base(modelPath)
	name := strings.Trim(notInName.ReplaceAllString(strings.TrimSuffix(base, filepath.Ext(base)), "-"), "-")
	if name == "" {
		return "model"
	}
	return name
}

// relative respells a path from the working directory as one from the job's.
func (o Options) relative(path string) string {
	if path == "" || path == "-" || filepath.IsAbs(path) || o.Dir == "" {
		return filepath.ToSlash(path)
	}
	from, fromErr := filepath.Abs(o.Dir)
	to, toErr := filepath.Abs(path)
	if fromErr != nil || toErr != nil {
		return filepath.ToSlash(path)
	}
	if relative, err := filepath.Rel(from, to); err == nil {
		to = relative
	}
	return filepath.ToSlash(to)
}

var (
	plain = regexp.MustCompile(`^(\.\./)*[A-Za-z_][A-Za-z0-9_./-]*$`)
	// keywords are plain words that some YAML reader takes for something other than text.
	keywords = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

// key writes any text as a YAML scalar. Go's escapes are a subset of YAML's.
func key(text string) string {
	if plain.MatchString(text) && !keywords.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// value is [key] for the places where a job expands ${NAME}.
func value(text string) string { return key(strings.ReplaceAll(text, "${", "$${")) }

func list(items []string) string {
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return "[" + strings.Join(values, ", ") + "]"
}
