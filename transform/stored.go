package transform

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/transform/internal/recipe"
	"github.com/windrowml/windrow/transform/internal/step"
)

const (
	storedMagic   = "windrow transform "
	storedVersion = 1
)

var storedTypes = map[string]arrow.DataType{
	"string": arrow.BinaryTypes.String, "bool": arrow.FixedWidthTypes.Boolean, "any": arrow.Null,
	"float64": arrow.PrimitiveTypes.Float64, "float32": arrow.PrimitiveTypes.Float32,
	"int64": arrow.PrimitiveTypes.Int64, "uint64": arrow.PrimitiveTypes.Uint64,
	"date": arrow.FixedWidthTypes.Date32, "timestamp": arrow.FixedWidthTypes.Timestamp_us,
}

type storedTransform struct {
	Inputs step.Strings  `json:"inputs"`
	Types  []string      `json:"types"`
	Chains []storedChain `json:"chains"`
}

type storedChain struct {
	Input int    `json:"input"`
	Group string `json:"group"`
	storedNode
}

type storedNode struct {
	Kind string          `json:"kind"`
	Step json.RawMessage `json:"step"`
	Next []storedNode    `json:"next,omitempty"`
}

// MarshalBinary returns the stored form, which [Unmarshal] reads. The same fit gives the same bytes.
func (t *Transform) MarshalBinary() ([]byte, error) {
	var stored storedTransform
	for _, input := range t.inputs {
		stored.Inputs = append(stored.Inputs, input.Name)
		for name, known := range storedTypes {
			if arrow.TypeEqual(known, input.Type) {
				stored.Types = append(stored.Types, name)
			}
		}
		if len(stored.Types) < len(stored.Inputs) {
			return nil, fmt.Errorf("input %q: the type %s cannot be stored", input.Name, input.Type)
		}
	}
	for _, c := range t.chains {
		root, err := c.root.store()
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", t.inputs[c.input].Name, err)
		}
		stored.Chains = append(stored.Chains, storedChain{c.input, c.group, root})
	}
	body, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	return seal(append(body, '\n')), nil
}

func (n *node) store() (storedNode, error) {
	fields, err := json.Marshal(n.step)
	stored := storedNode{Kind: n.kind.Name, Step: fields, Next: make([]storedNode, len(n.next))}
	for i := 0; i < len(n.next) && err == nil; i++ {
		stored.Next[i], err = n.next[i].store()
	}
	return stored, err
}

func header(body []byte) []byte {
	return fmt.Appendf(nil, "%s%d %08x\n", storedMagic, storedVersion, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

func seal(body []byte) []byte { return append(header(body), body...) }

// IsStored reports whether data starts as the stored form of a transform does.
func IsStored(data []byte) bool { return bytes.HasPrefix(data, []byte(storedMagic)) }

// Unmarshal reads what [Transform.MarshalBinary] wrote, in this release or an earlier one.
func Unmarshal(data []byte) (*Transform, error) {
	if !IsStored(data) {
		return nil, errors.New(`not a fitted transform, as "windrow recipe fit" writes`)
	}
	var version int
	if _, err := fmt.Fscan(bytes.NewReader(data[len(storedMagic):]), &version); err == nil && version > storedVersion {
		return nil, fmt.Errorf("the transform is in format %d, and this release reads up to %d; upgrade Windrow", version, storedVersion)
	}
	_, body, _ := bytes.Cut(data, []byte("\n"))
	if !bytes.HasPrefix(data, header(body)) {
		return nil, errors.New("the transform is damaged: its checksum does not match, so it was cut short or changed")
	}
	var stored storedTransform
	err := decodeStrictly(body, &stored)
	var t *Transform
	if err == nil {
		t, err = stored.load()
	}
	if err != nil {
		return nil, fmt.Errorf("the transform is malformed: %w", err)
	}
	return t, nil
}

// decodeStrictly refuses unknown fields, since to ignore one would change the features in silence.
func decodeStrictly(data []byte, dst any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(dst)
}

func (s *storedTransform) load() (*Transform, error) {
	if len(s.Types) != len(s.Inputs) {
		return nil, fmt.Errorf("%d types for %d inputs", len(s.Types), len(s.Inputs))
	}
	inputs := make([]arrow.Field, len(s.Inputs))
	for i, name := range s.Inputs {
		if inputs[i] = (arrow.Field{Name: name, Type: storedTypes[s.Types[i]], Nullable: true}); inputs[i].Type == nil {
			return nil, fmt.Errorf("input %.40q has the unknown type %.40q", name, s.Types[i])
		}
	}
	chains := make([]chain, len(s.Chains))
	for i, c := range s.Chains {
		if c.Input < 0 || c.Input >= len(inputs) {
			return nil, fmt.Errorf("chain %d reads input %d of %d", i+1, c.Input+1, len(inputs))
		}
		root, err := c.load(0)
		if err != nil {
			return nil, fmt.Errorf("chain %d, on %.40q: %w", i+1, inputs[c.Input].Name, err)
		}
		chains[i] = chain{c.Input, c.Group, root}
	}
	return newTransform(inputs, chains)
}

func (s *storedNode) load(depth int) (*node, error) {
	kind := kindNamed(s.Kind)
	switch {
	case kind == nil:
		return nil, fmt.Errorf("unknown step %.40q, perhaps from a later release", s.Kind)
	case depth >= recipe.MaxSteps:
		return nil, fmt.Errorf("more than %d steps", recipe.MaxSteps)
	case depth > 0 && kind.Reads != step.Numbers && kind.Reads != step.Names:
		return nil, fmt.Errorf("%s cannot follow another step", kind.Name)
	}
	fitted := kind.New()
	if err := decodeStrictly(s.Step, fitted); err != nil {
		return nil, fmt.Errorf("%s: %w", kind.Name, err)
	}
	n, err := newNode(kind, fitted)
	if err != nil {
		return nil, err
	}
	if len(s.Next) > 0 && len(s.Next) != n.chained() {
		return nil, fmt.Errorf("%s: %d steps follow its %d outputs", kind.Name, len(s.Next), n.chained())
	}
	n.next = make([]*node, len(s.Next))
	for i := range s.Next {
		if n.next[i], err = s.Next[i].load(depth + 1); err != nil {
			return nil, err
		}
	}
	return n, nil
}
