//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/registry/server"
)

// formatJobs runs variants of job.yaml that differ in their formats.
type formatJobs struct {
	*bench
	broker   *broker
	registry string
	pin      []string
}

// copyBack turns scores into the JSON that an audit reads.
const copyBack = `nodes:
  scores:
    kafka_source:
      brokers: ["${BROKER}"]
      topics: ["${INPUT}"]
      group: ${GROUP}
      schema: {id: int64, prediction: float64}
  out:
    from: scores
    kafka_sink:
      brokers: ["${BROKER}"]
      topic: ${OUTPUT}
      key: id
`

// run runs a job's text with these formats, and returns it with its output in place.
func (f formatJobs) run(ctx context.Context, text, from, to string, in input) (*job, error) {
	for node, format := range map[string]string{"kafka_source:\n": from, "kafka_sink:\n": to} {
		if format != "json" {
			text = strings.Replace(text, node, fmt.Sprintf("%s      format: %s\n      registry: {url: %q}\n", node, format, f.registry), 1)
		}
	}
	path := f.built("formats.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return nil, err
	}
	args := slices.Concat(f.pin, []string{f.built("windrow"), "run", "--log-level", "warn", path})
	j := &job{scorer: scorer{name: to, args: args}, broker: f.broker, model: f.models[0], input: in}
	var err error
	if j.output, err = f.broker.newTopic(ctx); err == nil {
		err = j.execute(ctx, nil)
	}
	return j, err
}

// score returns the CPU time of the job under test in nanoseconds, once its output has been checked.
func (f formatJobs) score(ctx context.Context, text, format string, in input) (float64, error) {
	scored, err := f.run(ctx, text, format, format, in)
	if err != nil {
		return 0, err
	}
	plain, err := f.run(ctx, copyBack, format, "json", input{scored.output, in.messages})
	if err == nil {
		err = f.broker.read(ctx, plain.output, newAudit(plain.model.want, in.messages), func(int, *kgo.Record) {})
	}
	if err != nil {
		return 0, err
	}
	return float64(scored.cpu), errors.Join(f.broker.deleteTopic(ctx, scored.output), f.broker.deleteTopic(ctx, plain.output))
}

// backlogs returns a short and a long input in each format.
func (f formatJobs) backlogs(ctx context.Context, text string, formats []string) (map[string][]input, error) {
	source, _, _ := strings.Cut(text, "  scored:\n")
	_, sink, _ := strings.Cut(copyBack, "from: scores\n")
	convert, inputs := source+"  out:\n    from: events\n"+strings.Replace(sink, "key: id", "", 1), map[string][]input{}
	for _, messages := range []int{startupMessages, startupMessages + f.cpuMessages} {
		plain, err := f.broker.newBacklog(ctx, f.data, messages)
		if err != nil {
			return nil, err
		}
		inputs["json"] = append(inputs["json"], plain)
		for _, format := range formats[1:] {
			j, err := f.run(ctx, convert, "json", format, plain)
			if err != nil {
				return nil, err
			}
			inputs[format] = append(inputs[format], input{j.output, messages})
		}
	}
	return inputs, nil
}

func measureFormats(ctx context.Context, b *bench) (_ *table, err error) {
	f, formats := formatJobs{bench: b}, []string{"json", "avro", "protobuf"}
	text, err := os.ReadFile(b.source("job.yaml"))
	if err != nil {
		return nil, err
	}
	if f.pin, err = onOneCore(); err != nil {
		return nil, err
	}
	var stopRegistry func()
	if f.registry, stopRegistry, err = server.Listen(":0"); err != nil {
		return nil, err
	}
	defer stopRegistry()
	if f.broker, err = b.startBroker(ctx); err != nil {
		return nil, err
	}
	defer f.broker.close()
	inputs, err := f.backlogs(ctx, string(text), formats)
	if err != nil {
		return nil, err
	}
	ns := map[string][]float64{}
	for round := range b.cpuRounds {
		for _, format := range formats {
			log.Printf("formats: %s, round %d of %d", format, round+1, b.cpuRounds)
			var cpu [2]float64
			for i, in := range inputs[format] {
				if cpu[i], err = f.score(ctx, string(text), format, in); err != nil {
					return nil, fmt.Errorf("%s: %w", format, err)
				}
			}
			ns[format] = append(ns[format], (cpu[1]-cpu[0])/float64(b.cpuMessages))
		}
	}
	t := newTable(fmt.Sprintf("Message formats, from topic to topic, %s messages", count(b.cpuMessages)),
		"format", "CPU, ns a message", "of JSON's", "no slower than JSON")
	for _, format := range formats {
		ratio, verdict := percentile(ns[format], 50)/percentile(ns["json"], 50), ""
		if format == "avro" {
			verdict = t.judge(ratio <= 1)
		}
		t.add(format, count(percentile(ns[format], 50)), fmt.Sprintf("%.2f", ratio), verdict)
	}
	return t, nil
}
