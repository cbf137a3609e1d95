package avro

import (
	"encoding/base64"

	"github.com/windrowml/windrow/internal/registry/internal/mapping"
	"github.com/windrowml/windrow/internal/render"
)

// appendJSON reads a value and appends it as plain JSON, in which a union is just its value. The error is one of
// conversion: the reader keeps those of the encoding.
func (r *reader) appendJSON(dst []byte, n *node, depth int) ([]byte, error) {
	err := mapping.CheckJSON(dst)
	if err != nil || !r.visit(depth) {
		return dst, err
	}
	switch n.encoding {
	case null:
		return append(dst, "null"...), nil
	case union:
		if i, ok := r.branch(len(n.branches)); ok {
			return r.appendJSON(dst, n.branches[i], depth+1)
		}
		return dst, nil
	case record:
		dst = append(dst, '{')
		for i := 0; i < len(n.fields) && err == nil && r.failure.Cause == nil; i++ {
			dst = append(render.AppendJSONString(appendComma(dst), n.fields[i].name), ':')
			dst, err = r.appendJSON(dst, n.fields[i].node, depth+1)
		}
		return append(dst, '}'), err
	case list:
		dst = append(dst, '[')
		for left := int64(0); err == nil && r.more(&left); {
			dst, err = r.appendJSON(appendComma(dst), n.items, depth+1)
		}
		return append(dst, ']'), err
	case dictionary:
		dst = append(dst, '{')
		for left := int64(0); err == nil && r.more(&left); {
			dst = append(render.AppendJSONString(appendComma(dst), r.take(r.long())), ':')
			dst, err = r.appendJSON(dst, n.items, depth+1)
		}
		return append(dst, '}'), err
	}
	return r.appendLeafJSON(dst, n)
}

// appendComma appends one unless an object or an array has just begun.
func appendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

func (r *reader) appendLeafJSON(dst []byte, n *node) (_ []byte, err error) {
	var room [64]byte
	var text []byte
	kind := n.leaf.Kind
	switch n.encoding {
	case float, double:
		return render.AppendJSONFloat(dst, r.number(n.encoding), n.leaf.Bits()), nil
	case sized, fixed:
		if b, ok := r.bytes(n); ok && kind == mapping.Bytes {
			text = base64.StdEncoding.AppendEncode(room[:0], b)
		} else if ok {
			text, err = n.leaf.AppendBytesText(room[:0], b)
		}
	default:
		text, err = n.leaf.AppendIntText(room[:0], r.integer(n.encoding))
	}
	if kind <= mapping.Uint64 || kind == mapping.Decimal {
		return append(dst, text...), err
	}
	return render.AppendJSONString(dst, text), err
}
