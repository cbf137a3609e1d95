package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/render"
)

// keyCheck makes sure that all rows with one key reach one shard. No process sees all partitions, so it looks for a
// reason to believe it: one of the key's columns, and one known partitioner, that account for the partition of every
// row of every input. The candidates only ever get fewer, and after a few rows there is one hash to take for each.
type keyCheck struct {
	node   string
	placer membership.Transactor
	inputs []keyedInput // parallel to the node's settings
}

type keyedInput struct {
	name    string
	names   []string
	columns []int
	fits    []atomic.Uint32 // for each column, the partitioners that account for all rows so far
}

func newKeyCheck(n *planNode, placer membership.Transactor) (*keyCheck, error) {
	k := &keyCheck{node: n.Name, placer: placer}
	for _, setting := range append([]string{""}, n.inputSettings()...) {
		in, schema := keyedInput{name: cmp.Or(setting, keyFrom)}, n.cfg.scope.inputs[setting].Schema
		if schema != nil {
			in.names = n.operator.Keys[setting]
			if len(in.names) == 0 || len(in.names) != len(n.operator.Keys[""]) {
				return nil, fmt.Errorf("its plan's Keys must name as many columns for %s as for its other inputs", in.name)
			}
		}
		in.fits = make([]atomic.Uint32, len(in.names))
		for i, name := range in.names {
			indices := schema.FieldIndices(name)
			if len(indices) != 1 {
				return nil, fmt.Errorf("its plan's Keys name %q, which is not one of its columns", name)
			}
			in.columns = append(in.columns, indices[0])
			in.fits[i].Store(math.MaxUint32)
		}
		k.inputs = append(k.inputs, in)
	}
	return k, nil
}

// check passes over null and empty keys, which producers put anywhere.
func (k *keyCheck) check(input int, rec arrow.Record, from Partition, key *[]byte) error {
	if rec == nil {
		return nil
	}
	in := &k.inputs[input]
	for i, index := range in.columns {
		column, fits := rec.Column(index), in.fits[i].Load()
		for row := 0; row < column.Len() && fits != 0; row++ {
			if column.IsNull(row) {
				continue
			}
			if *key = render.AppendText((*key)[:0], column, row); len(*key) > 0 {
				fits = k.placer.Placements(k.node, from.Index, *key, fits)
			}
		}
		in.fits[i].And(fits)
	}
	for i := range in.columns {
		shared := uint32(math.MaxUint32)
		for _, other := range k.inputs {
			if len(other.fits) > 0 {
				shared &= other.fits[i].Load()
			}
		}
		if shared != 0 {
			return nil
		}
	}
	return k.explain(in, from)
}

func (k *keyCheck) explain(failed *keyedInput, from Partition) error {
	const otherwise = `set "state: local" and run one copy of the job, or "check_keys: false" if you know that each key has one partition`
	var ways []string
	for _, in := range k.inputs {
		for i := range in.fits {
			if fits := in.fits[i].Load(); fits != 0 {
				ways = append(ways, fmt.Sprintf("%s by %s of %q", in.name, k.placer.Partitioner(fits), in.names[i]))
				break
			}
		}
	}
	for i := range failed.fits {
		if failed.fits[i].Load() != 0 {
			return fmt.Errorf("its inputs are not partitioned alike (%s), so rows with one key would not meet; "+
				"write all of them with one key and one partitioner, or %s", strings.Join(ways, ", "), otherwise)
		}
	}
	return fmt.Errorf("its input is not partitioned by %s: partition %d of %q has a row that no usual partitioner would put there, "+
		"so one key's state could be split; write the topic with that column as the message key, as a kafka_sink with \"key: %s\" does, or %s",
		strings.Join(failed.names, " or "), from.Index, cmp.Or(from.Stream, failed.name), failed.names[0], otherwise)
}
