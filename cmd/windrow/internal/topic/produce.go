package topic

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/windrowml/windrow/cmd/windrow/internal/lines"
	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/pipeline"
)

const (
	standardStream = "-"
	batchRows      = 4096
	// batchesPerSecond keeps a limited rate even.
	batchesPerSecond = 100
)

// Produce holds the flags of "windrow produce".
type Produce struct {
	Cluster
	Input       oneshot.Input
	Key         string
	Columns     []string
	ValueFormat string
	Rate        float64 // or 0 for no limit
	Raw         bool
}

// Kinds returns the kinds of node that only these commands have.
func Kinds() []pipeline.Kind {
	return []pipeline.Kind{linesKind(), paceKind(), kafka.BrowseKind(), printKind()}
}

// Job also returns what the job must be given as its standard input, since the start of a pipe may have been read.
func (p Produce) Job(stdin io.Reader) (*pipeline.Job, io.Reader, error) {
	if !(p.Rate >= 0) || math.IsInf(p.Rate, 0) {
		return nil, nil, errors.New("--rate must be a number of messages a second, or 0 for no limit")
	}
	sink, err := p.sink()
	if err != nil {
		return nil, nil, err
	}
	var asObjects bool
	asLines, makesRows := p.Raw, p.makesRows(sink.Settings)
	if p.Raw && makesRows {
		return nil, nil, errors.New("--raw sends lines as they are, so it takes no flags about columns or formats")
	} else if !p.Raw && !makesRows {
		var head []byte
		head, stdin = p.peek(stdin)
		asLines = lines.AreJSON(head)
		asObjects = !asLines && lines.AreObjects(head)
	}
	var job *pipeline.Job
	if asLines || asObjects {
		job = p.linesJob(sink.Settings, asObjects)
	} else {
		job = p.rowsJob(sink.Settings)
	}
	if sink.From = []string{oneshot.InputNode}; p.Rate > 0 {
		job.Workers, job.Nodes[0].Settings["batch_rows"] = 1, int(min(max(p.Rate/batchesPerSecond, 1), batchRows))
		job.Nodes = append(job.Nodes, pipeline.Node{Name: paceName, Kind: paceName, From: sink.From, Settings: settings{"rate": p.Rate}})
		sink.From = []string{paceName}
	}
	job.Nodes = append(job.Nodes, sink)
	return job, stdin, nil
}

func (p Produce) sink() (pipeline.Node, error) {
	borrowed, err := p.borrowed(sourceKind)
	if err != nil {
		return pipeline.Node{}, err
	}
	own := settings{}
	if p.Key != "" {
		own["key"] = p.Key
	}
	if p.Raw || p.ValueFormat != "" && !strings.EqualFold(p.ValueFormat, fmt.Sprint(borrowed["format"])) {
		for _, name := range []string{"format", "schema_file", "record_name", "key_format", "registry"} {
			delete(borrowed, name)
		}
	} else if p.Key == "" {
		delete(borrowed, "key_format")
	}
	if p.ValueFormat != "" {
		own["format"] = p.ValueFormat
	}
	if p.Columns != nil {
		own["columns"] = p.Columns
	} else if schema, ok := borrowed["schema"].(pipeline.Map); ok && isFormat(borrowed, "csv", "tsv") {
		var inOrder []string // as such messages have no header
		for _, column := range schema {
			inOrder = append(inOrder, column.Key)
		}
		own["columns"] = inOrder
	}
	return p.node(kafka.SinkKind(), borrowed, own, "format", "schema_file", "record_name", "key_format")
}

func isFormat(s settings, formats ...string) bool {
	format, _ := s["format"].(string)
	return slices.Contains(formats, strings.ToLower(cmp.Or(format, "json")))
}

// makesRows reports whether any flag or setting needs the input's records taken apart.
func (p Produce) makesRows(sink settings) bool {
	in := p.Input
	return !isFormat(sink, "json") || slices.ContainsFunc([]string{"columns", "headers", "tombstone"}, func(name string) bool { return sink[name] != nil }) ||
		len(in.Types) > 0 || in.NoHeader || !strings.EqualFold(in.OnError, "fail") ||
		cmp.Or(in.Format, in.Separator, in.DecimalComma, in.InferFrom, in.DateOrder, in.TimeZone, in.DeadLetter) != ""
}

// peek returns the start of the input, and standard input as it was. It leaves errors to the job's source.
func (p *Produce) peek(stdin io.Reader) ([]byte, io.Reader) {
	src := stdin
	if p.Input.Path != standardStream {
		file, err := os.Open(p.Input.Path)
		if err != nil {
			return nil, stdin
		}
		if src = file; isRegular(file.Stat()) {
			defer file.Close()
		} else if info, err := file.Stat(); err != nil || info.IsDir() {
			file.Close()
			return nil, stdin
		}
	}
	if file, ok := src.(*os.File); ok && isRegular(file.Stat()) {
		at, _ := file.Seek(0, io.SeekCurrent)
		head, _ := io.ReadAll(io.NewSectionReader(file, at, lines.HeadSize))
		return head, stdin
	}
	p.Input.Path = standardStream // a named pipe cannot be opened twice
	pipe := bufio.NewReaderSize(src, lines.HeadSize)
	_, _ = pipe.Peek(len("\uFEFF{"))
	head, _ := pipe.Peek(pipe.Buffered())
	return head, pipe
}

func isRegular(info os.FileInfo, err error) bool { return err == nil && info.Mode().IsRegular() }

func (p Produce) linesJob(sink settings, objects bool) *pipeline.Job {
	source := settings{"path": p.Input.Path, "key": sink["key"], "json": !p.Raw, "objects": objects}
	if sink["format"], sink["columns"] = "raw", "value"; sink["key"] != nil {
		sink["key"] = "key"
	}
	return &pipeline.Job{Name: "produce", Nodes: []pipeline.Node{{Name: oneshot.InputNode, Kind: linesName, Settings: source}}}
}

func (p Produce) rowsJob(sink settings) *pipeline.Job {
	if p.Input.Path != standardStream && isRegular(os.Stat(p.Input.Path)) {
		p.Input.InferFrom = cmp.Or(p.Input.InferFrom, "all") // so that whole numbers stay whole, and no late key is missed
	}
	columns := p.Columns
	if key, ok := sink["key"].(string); ok && columns != nil {
		columns = append(slices.Clone(columns), key)
	}
	if sink["headers"] != nil || sink["tombstone"] != nil {
		columns = nil
	}
	return p.Input.Job("produce", columns)
}
