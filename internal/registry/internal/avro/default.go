package avro

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

// appendDefault encodes a default, whose Go type the parser has matched to the node, or returns nil if it does not fit.
// Kept as bytes, a default is written by a copy and read by the code that reads any value.
func (n *node) appendDefault(dst []byte, value any, effort *mapping.Effort) []byte {
	if dst == nil || !effort.Spend() {
		return nil
	}
	if n.encoding == union {
		for i, branch := range n.branches {
			if out := branch.appendDefault(binary.AppendVarint(dst, int64(i)), value, effort); out != nil {
				return out
			}
		}
		return nil
	}
	switch v := value.(type) {
	case nil:
		return only(n.encoding == null, dst)
	case bool:
		if v {
			return only(n.encoding == boolean, append(dst, 1))
		}
		return only(n.encoding == boolean, append(dst, 0))
	case int32:
		return only(n.encoding == varint32 && n.leaf.Kind != mapping.Enum, binary.AppendVarint(dst, int64(v)))
	case int64:
		return only(n.encoding == varint64, binary.AppendVarint(dst, v))
	case float32:
		return only(n.encoding == float, binary.LittleEndian.AppendUint32(dst, math.Float32bits(v)))
	case float64:
		return only(n.encoding == double, binary.LittleEndian.AppendUint64(dst, math.Float64bits(v)))
	case string:
		if number, ok := n.leaf.Numbers[v]; ok {
			return binary.AppendVarint(dst, number)
		}
		return only(n.leaf.Kind == mapping.String, appendSized(dst, v))
	case []byte:
		if n.encoding == fixed {
			return only(len(v) == n.size, append(dst, v...))
		}
		return only(n.encoding == sized && n.leaf.Kind != mapping.String, appendSized(dst, v))
	case []any:
		return n.appendDefaultItems(dst, v, effort)
	case map[string]any:
		return n.appendDefaultMembers(dst, v, effort)
	}
	return nil
}

func only(fits bool, b []byte) []byte {
	if fits {
		return b
	}
	return nil
}

func appendSized[T string | []byte](dst []byte, b T) []byte {
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}

func (n *node) appendDefaultItems(dst []byte, items []any, effort *mapping.Effort) []byte {
	if n.encoding != list {
		return nil
	}
	for _, item := range items {
		if dst = n.items.appendDefault(binary.AppendVarint(dst, 1), item, effort); dst == nil {
			return nil
		}
	}
	return append(dst, 0)
}

func (n *node) appendDefaultMembers(dst []byte, members map[string]any, effort *mapping.Effort) []byte {
	if n.encoding == dictionary {
		for _, key := range slices.Sorted(maps.Keys(members)) {
			if dst = n.items.appendDefault(appendSized(binary.AppendVarint(dst, 1), key), members[key], effort); dst == nil {
				return nil
			}
		}
		return append(dst, 0)
	}
	for _, f := range n.fields {
		if value, ok := members[f.name]; ok || f.fallback == nil {
			dst = f.node.appendDefault(dst, value, effort)
		} else if dst != nil {
			dst = append(dst, f.fallback...)
		}
	}
	return only(n.encoding == record && len(dst) <= maxDefaultBytes, dst)
}

// maxDefaultBytes keeps defaults that are made of defaults from doubling at each level.
const maxDefaultBytes = 1 << 16
