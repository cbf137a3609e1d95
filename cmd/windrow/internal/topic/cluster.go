// Package topic writes the jobs behind "windrow produce" and "windrow consume", and declares the few nodes that only
// they have. The Kafka node of each takes its settings from a job's node, then from the flags, then from --set.
package topic

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/pipeline"
)

// DefaultBrokers is where "windrow broker" listens. $BROKERS comes first, as in the jobs that "windrow init" writes.
const DefaultBrokers = "localhost:9092"

const (
	sourceKind, sinkKind = "kafka_source", "kafka_sink"
	// patience is shorter than a job's, since a person is waiting.
	patience = "10s"
	// fromEnvironment ends the name of a secret, whose value then names a variable.
	fromEnvironment = "_env"
)

// Cluster holds the flags that say which topic is meant, and how it is reached.
type Cluster struct {
	Brokers, Topic, Registry string
	// JobFile and Node name a node whose settings are borrowed.
	JobFile, Node string
	// Set holds KEY=VALUE.
	Set []string
}

// settings are those of a node, with every object as a map.
type settings = map[string]any

// borrowed returns the settings of the node of a job that is meant, or none without a job. Where the flags leave a
// choice, it goes to the preferred kind.
func (c Cluster) borrowed(preferred string) (settings, error) {
	if c.JobFile == "" {
		if c.Node != "" {
			return nil, errors.New("--node needs --job")
		}
		return settings{}, nil
	}
	job, err := pipeline.LoadJob(c.JobFile, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	node, err := c.choose(job, preferred)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.JobFile, err)
	}
	s := settings{}
	for name, value := range node.Settings {
		s[name] = relocated(name, value, job.Dir)
	}
	switch topics := topicsOf(node); {
	case len(topics) == 1:
		s["topic"] = topics[0]
	case c.Topic == "":
		return nil, fmt.Errorf("%s: node %q has no one topic; name one with --topic", c.JobFile, node.Name)
	}
	return s, nil
}

func (c Cluster) choose(job *pipeline.Job, preferred string) (pipeline.Node, error) {
	nodes := slices.DeleteFunc(job.Nodes, func(n pipeline.Node) bool { return n.Kind != sourceKind && n.Kind != sinkKind })
	if len(nodes) == 0 {
		return pipeline.Node{}, errors.New("the job has no kafka_source or kafka_sink")
	}
	names := nodeNames(nodes)
	if c.Node != "" {
		if i := slices.Index(names, c.Node); i >= 0 {
			return nodes[i], nil
		}
		return pipeline.Node{}, fmt.Errorf("no Kafka node %q%s", c.Node, cmp.Or(suggest.Hint(c.Node, names), "; there are "+strings.Join(names, ", ")))
	}
	for _, unfit := range []func(pipeline.Node) bool{
		func(n pipeline.Node) bool { return !slices.Contains(topicsOf(n), c.Topic) },
		func(n pipeline.Node) bool { return n.Kind != preferred },
	} {
		if fit := slices.DeleteFunc(slices.Clone(nodes), unfit); len(fit) > 0 {
			nodes = fit
		}
	}
	if len(nodes) > 1 {
		return pipeline.Node{}, fmt.Errorf("choose one of %s with --node", strings.Join(nodeNames(nodes), ", "))
	}
	return nodes[0], nil
}

func nodeNames(nodes []pipeline.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}

func topicsOf(n pipeline.Node) (topics []string) {
	list, isList := n.Settings["topics"].([]any)
	if !isList {
		list = []any{n.Settings["topics"], n.Settings["topic"]}
	}
	for _, item := range list {
		text, _ := item.(string)
		topics = append(topics, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	}
	return topics
}

// relocated makes the paths in a setting start at the job's directory. A schema keeps its order.
func relocated(name string, value any, dir string) any {
	switch value := value.(type) {
	case string:
		if strings.HasSuffix(name, "_file") && value != "" && !filepath.IsAbs(value) {
			return filepath.Join(dir, value)
		}
	case pipeline.Map:
		if name != "schema" {
			object := settings{}
			for _, entry := range value {
				object[entry.Key] = relocated(entry.Key, entry.Value, dir)
			}
			return object
		}
	}
	return value
}

// node returns a node with the connection and those other borrowed settings that are named, and the flags over them.
func (c Cluster) node(kind pipeline.Kind, borrowed, own settings, names ...string) (pipeline.Node, error) {
	s := settings{"brokers": cmp.Or(os.Getenv("BROKERS"), DefaultBrokers), "retry_timeout": patience}
	for _, name := range append(names, "brokers", "tls", "sasl", "topic", "registry") {
		if value, ok := borrowed[name]; ok {
			s[name] = value
		}
	}
	for name, value := range own {
		s[name] = value
	}
	for key, value := range map[string]string{"brokers": c.Brokers, "topic": c.Topic, "registry.url": c.Registry} {
		if value != "" {
			put(s, key, value)
		}
	}
	for _, assignment := range c.Set {
		if err := assign(s, kind.Fields, assignment); err != nil {
			return pipeline.Node{}, err
		}
	}
	if s["topic"] == nil {
		return pipeline.Node{}, errors.New("name the topic with --topic, or a job that has it with --job")
	}
	return pipeline.Node{Name: "topic", Kind: kind.Name, Settings: s}, nil
}

// assign quotes no value in its errors, as any may be a secret.
func assign(s settings, fields []pipeline.Field, assignment string) error {
	key, value, ok := strings.Cut(assignment, "=")
	if !ok {
		return errors.New("--set takes KEY=VALUE, such as tls.enabled=true")
	}
	if secret, ok := strings.CutSuffix(key, fromEnvironment); ok && isSecret(fields, secret) {
		if key, value = secret, os.Getenv(value); value == "" {
			return fmt.Errorf("--set %s%s must name an environment variable that is set", key, fromEnvironment)
		}
	} else if isSecret(fields, key) {
		return fmt.Errorf("--set %s: other users can see a command line; use %[1]s%s=VARIABLE", key, fromEnvironment)
	}
	put(s, key, value)
	return nil
}

func isSecret(fields []pipeline.Field, key string) bool {
	name, rest, _ := strings.Cut(key, ".")
	return slices.ContainsFunc(fields, func(f pipeline.Field) bool { return f.Name == name && (f.Secret || isSecret(f.Fields, rest)) })
}

// put sets a key such as sasl.username.
func put(s settings, key, value string) {
	name, rest, nested := strings.Cut(key, ".")
	if !nested {
		s[name] = value
		return
	}
	object, ok := s[name].(settings)
	if !ok {
		object = settings{}
		s[name] = object
	}
	put(object, rest, value)
}
