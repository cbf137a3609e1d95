package join

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/rowkey"
	"github.com/windrowml/windrow/pipeline"
)

// clockKind is where the times of an input's rows come from.
type clockKind int

const (
	timeless clockKind = iota
	byColumn
	byMessage
	byArrival
)

// side is one input of a join.
type side struct {
	name   string
	input  pipeline.Input
	schema *arrow.Schema // of its rows once they have been stored
	clock  clockKind

	id          []int
	time, label int // the label is -1 for events

	noID, noTime, noLabel *pipeline.Counter
}

// planSide returns a side even with an error.
func planSide(cfg *pipeline.Config, name string, in pipeline.Input, idSetting, timeSetting, timeColumn string) (*side, error) {
	s := &side{
		name: name, input: in, label: -1,
		noID: cfg.Counter(name, "without id"), noTime: cfg.Counter(name, "without time"), noLabel: cfg.Counter(name, "without value"),
	}
	var err error
	if s.schema, err = rowcodec.Schema(in.Schema); err != nil {
		err = fmt.Errorf("in the %s, %w; drop it with select", name, err)
	}
	return s, errors.Join(err, s.planID(cfg, idSetting), s.planClock(cfg, timeSetting, timeColumn))
}

func (s *side) planID(cfg *pipeline.Config, setting string) (err error) {
	if s.id, err = rowkey.Columns(cfg, setting, s.input.Schema); err != nil {
		return fmt.Errorf("in the %s, %w", s.name, err)
	}
	return nil
}

func (s *side) planClock(cfg *pipeline.Config, setting, name string) (err error) {
	switch {
	case name != "":
		s.clock = byColumn
		if s.time, err = cfg.Column(setting, s.input.Schema, name); err != nil {
			return fmt.Errorf("in the %s, %w", s.name, err)
		}
		if f := s.input.Schema.Field(s.time); eventtime.NewColumn(f) == nil {
			return cfg.Errorf(setting, "column %q of the %s has type %s, and a time must be a timestamp, a date or text; "+
				"give it a type such as timestamp or timestamp[s] in the source's schema", name, s.name, column.TypeName(f))
		}
	case s.input.Timed:
		s.clock = byMessage
	case s.input.Resumes:
		return cfg.Errorf(setting, "%s is required, as the %s cannot all be traced to messages; "+
			"a kafka_source gives their time as a column with \"metadata: {at: time}\"", setting, s.name)
	case s.input.Unbounded:
		s.clock = byArrival
	}
	return nil
}

func (s *side) isFile() bool { return !s.input.Resumes && !s.input.Unbounded }

// timeInput takes a file to be in order only if the job says how nearly.
func (s *side) timeInput(cfg *pipeline.Config) eventtime.Input {
	unordered := s.clock == timeless || s.isFile() && !cfg.IsSet("grace")
	return eventtime.Input{Ticks: s.clock == byMessage || s.clock == byArrival, Unordered: unordered, Follows: s.isFile() && s.label >= 0}
}

func (s *side) describeClock() string {
	switch s.clock {
	case byColumn:
		return fmt.Sprintf("timed by column %q", s.input.Schema.Field(s.time).Name)
	case byMessage:
		return "timed by their messages"
	case byArrival:
		return "timed by their arrival"
	}
	return "have no time"
}
