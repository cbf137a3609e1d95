package pipeline

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/internal/yamltree"
)

const (
	keyNodes   = "nodes"
	keyFrom    = "from"
	keyDiscard = "discard"
	// extensionPrefix marks top-level keys that are ignored, as a place for anchors.
	extensionPrefix = "x-"
)

// nodeKeys may stand beside a node's kind.
var nodeKeys = []string{keyFrom, keyDiscard, keyDelivery}

// LoadJob reads a job file. lookupEnv, usually [os.LookupEnv], gives the values of ${NAME}; nil means that none is
// set. The error is a [*JobError]. Only a file that is not YAML, or holds no mapping, is refused here: [Job.Plan]
// reports every other problem, so that the user sees them all at once.
func LoadJob(path string, lookupEnv func(string) (string, bool)) (*Job, error) {
	text, err := readAtMost(path, yamltree.MaxSize+1)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, &JobError{[]Problem{{File: path, Err: err}}}
	}
	return ParseJob(path, text, lookupEnv)
}

func readAtMost(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// ParseJob is [LoadJob] for text in memory. The path names it in errors, and relative paths start beside it.
func ParseJob(path string, text []byte, lookupEnv func(string) (string, bool)) (*Job, error) {
	root, faults := yamltree.Parse(text, lookupEnv)
	found := &problems{origin: &origin{file: path, root: root}}
	for _, fault := range faults {
		found.list = append(found.list, Problem{File: path, Line: fault.Line, Err: errors.New(fault.Message)})
	}
	if root != nil && root.Shape != yamltree.Map {
		found.addf(nil, `not a job: a job file is a mapping with a "nodes" key`)
	}
	if err := found.err(); err != nil {
		return nil, err
	}

	job := &Job{Dir: filepath.Dir(path), origin: found.origin}
	settings := map[string]any{}
	for _, item := range root.Items {
		if item.Key == keyNodes {
			job.Nodes = parseNodes(item.Value, found)
		} else if !strings.HasPrefix(item.Key, extensionPrefix) {
			settings[item.Key] = goValue(item.Value)
		}
	}
	job.setFrom(checkSettings(jobFields, settings, &scope{}, nil, found))
	job.origin.problems = found.list
	return job, nil
}

func parseNodes(tree *yamltree.Node, found *problems) []Node {
	if tree.Shape != yamltree.Map && tree.Shape != yamltree.Null {
		found.addf(place{keyNodes}, "nodes must be a mapping from names to nodes")
		return nil
	}
	nodes := make([]Node, len(tree.Items))
	for i, item := range tree.Items {
		nodes[i] = parseNode(item.Key, item.Value, found)
	}
	return nodes
}

// parseNode leaves Kind empty if it has reported a problem.
func parseNode(name string, body *yamltree.Node, found *problems) Node {
	at, node := nodePlace(name), Node{Name: name}
	if body.Shape != yamltree.Map {
		found.addf(at, `a node is a mapping with one kind and its settings, such as "file_sink: {path: out.csv}"`)
		return node
	}
	var kinds []yamltree.Item
	for _, item := range body.Items {
		var err error
		switch {
		case !slices.Contains(nodeKeys, item.Key):
			kinds = append(kinds, item)
		case item.Value.Shape == yamltree.Null:
		case item.Key == keyFrom:
			if node.From, err = toStrings(goValue(item.Value)); err != nil {
				found.addf(at.in(keyFrom), "from must be a node's name or a list of names")
			}
		case item.Key == keyDelivery:
			node.Delivery = Delivery(strings.ToLower(fmt.Sprint(goValue(item.Value))))
		default:
			if node.Discard, err = toStrings(goValue(item.Value)); err != nil {
				found.addf(at.in(keyDiscard), "discard must be an output's name or a list of names")
			}
		}
		if err != nil {
			return node
		}
	}
	switch {
	case len(kinds) == 0:
		found.addf(at, "has no kind")
	case len(kinds) > 1:
		reportExtraKeys(at, kinds, found)
	case kinds[0].Value.Shape != yamltree.Map && kinds[0].Value.Shape != yamltree.Null:
		found.addf(at.in(kinds[0].Key), "the settings of %s must be a mapping", kinds[0].Key)
	default:
		node.Kind, node.Settings = kinds[0].Key, map[string]any{}
		for _, item := range kinds[0].Value.Items {
			node.Settings[item.Key] = goValue(item.Value)
		}
	}
	return node
}

func reportExtraKeys(at place, items []yamltree.Item, found *problems) {
	for _, item := range items {
		if hint := suggest.Hint(item.Key, nodeKeys); hint != "" {
			found.addf(at.in(item.Key), "unknown key %q%s", item.Key, hint)
			return
		}
	}
	found.addf(at.in(items[1].Key), "has both %q and %q; a node has one kind, with its settings indented under it",
		items[0].Key, items[1].Key)
}

// goValue turns YAML into a value for [Node.Settings].
func goValue(n *yamltree.Node) any {
	switch n.Shape {
	case yamltree.Scalar:
		return n.Text
	case yamltree.List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = goValue(item.Value)
		}
		return list
	case yamltree.Map:
		entries := make(Map, len(n.Items))
		for i, item := range n.Items {
			entries[i] = Entry{item.Key, goValue(item.Value)}
		}
		return entries
	}
	return nil
}

var jobFields = []Field{
	{Name: "name", Type: TypeString, Doc: "The job's name, for plans and logs."},
	{Name: keyNodes, Type: TypeObject, Doc: "The graph: a mapping from names to nodes. Each node has one kind, and " +
		"all but sources have `from`, which names one input or several: `NODE`, or `NODE.OUTPUT`. " +
		"`discard` lists those of a node's named outputs whose rows are to be dropped. " +
		"`delivery: at_least_once` keeps a sink out of the transactions of an `exactly_once` job."},
	{Name: keyDelivery, Type: TypeString, Default: string(AtLeastOnce), Choices: []string{string(AtLeastOnce), string(ExactlyOnce)},
		Doc: "What a crash may do to the output. No row is lost under either. `exactly_once` writes output and offsets in " +
			"one Kafka transaction, so that none repeats."},
	{Name: "workers", Type: TypeInt, Min: 0, Max: maxWorkers,
		Doc: "The number of batches processed side by side. Unset or 0 means one for each CPU, " +
			"but at most 4 in a job that reads Kafka. More take more memory."},
	{Name: "checkpoint_interval", Type: TypeDuration, Default: defaultCheckpointInterval, Min: "1ms",
		Doc: "The time between checkpoints, and so about how much output a crash repeats. " +
			"Each checkpoint pauses the workers until the sinks have flushed."},
	{Name: "state_dir", Type: TypeString,
		Doc: "A directory that keeps node state and source positions between runs, for one process at a time."},
	{Name: keyState, Type: TypeString, Choices: []string{string(Changelog), string(Local)},
		Doc: "Where state by key is kept: by partition in a changelog topic, so that the job can have many copies, or whole " +
			"in `state_dir`, for one copy. By default a changelog, if all Kafka sources are in one group."},
	{Name: keyCheckKeys, Type: TypeBool, Default: true,
		Doc: "Refuse input that is not partitioned by the key of a node's state. Turn it off for a partitioner of your own."},
}

func (j *Job) setFrom(cfg *Config) {
	j.Name = cfg.String("name")
	j.Workers = cfg.Int("workers")
	j.CheckpointInterval = cfg.Duration("checkpoint_interval")
	j.StateDir = cfg.String("state_dir")
	j.Delivery = Delivery(cfg.String(keyDelivery))
	j.State = StateHome(cfg.String(keyState))
	j.SkipKeyCheck = !cfg.Bool(keyCheckKeys)
}
