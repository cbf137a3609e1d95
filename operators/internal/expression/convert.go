package expression

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/windrowml/windrow/internal/scalar"
)

// conversionCost ranks the conversions that happen without being asked for. Those that can fail come last.
func conversionCost(n *node, to valueType) int {
	text, isText := known[string](n)
	switch from := n.valueType; {
	case from.kind == listKind && to.item != nil:
		return conversionCost(&node{valueType: *from.item}, *to.item)
	case from.kind == to.kind:
		return 0
	case from.kind == nullKind:
		return 1
	case from.kind == intKind && to.kind == floatKind, from.kind == uintKind && to.kind == intKind:
		return 2
	case from.kind == uintKind && to.kind == floatKind:
		return 3
	case from.kind == textKind && to.kind == zoneKind,
		isText && to.kind == durationKind && isDuration(text),
		isText && to.kind == timeKind && looksLikeTime(text):
		return 4
	case isText && to.kind == timeKind && strings.ContainsAny(text, "0123456789"):
		return 5 // for the better error
	case from.kind == floatKind && to.kind == intKind: // as readers infer floats for whole numbers
		return 8
	}
	return impossible
}

// convert needs a conversion that is possible. It leaves the form alone.
func (c *compiler) convert(n *node, to valueType) *node {
	switch {
	case n.kind == nullKind && to.kind == listKind && to.item == nil:
		return nullOf(listOf(valueType{}))
	case n.kind == nullKind:
		return nullOf(to)
	case n.kind == listKind && to.item != nil && n.String() != to.String():
		return c.mapItems(n, func(item *node) *node { return c.convert(item, *to.item) })
	case n.kind == to.kind:
		return n
	case to.kind == uintKind:
		return c.apply(to, unaryLoop(func(_ *step, out []uint64, a []int64) { convertAll(out, a) }).kernel, n)
	case to.kind == intKind && n.kind == floatKind:
		return c.apply(to, try1(wholeNumber).kernel, n)
	case to.kind == timeKind:
		return c.callAmong("date", dateOverloads(c.Options), []*node{n})
	}
	return c.call(map[kind]string{intKind: "int", floatKind: "float", durationKind: "duration", zoneKind: "timezone"}[to.kind], n)
}

// commonType is the one type for values that go to the same place: the sides of a condition, or the items of a list.
func (c *compiler) commonType(nodes []*node, place string) valueType {
	var common *node
	for _, n := range nodes {
		switch {
		case common == nil || widens(common, n):
			common = n
		case !widens(n, common) && n.String() != common.String():
			c.fail("%s cannot mix %s and %s%s", place, common.valueType, n.valueType, c.hintForTypes([]*node{common, n}))
		}
	}
	if common == nil {
		return valueType{}
	}
	t := common.valueType
	if t.kind == intKind && slices.ContainsFunc(nodes, isUint) && !slices.ContainsFunc(nodes, mayBeNegative) {
		t.kind = uintKind
	}
	return withCommonForm(t, nodes)
}

func isUint(n *node) bool { return n.kind == uintKind }

func mayBeNegative(n *node) bool {
	value, ok := known[int64](n)
	return n.kind == intKind && (!ok || value < 0)
}

// widens reports whether n can take the other's type, which is not its own.
func widens(n, other *node) bool {
	if n.kind == listKind && other.kind == listKind {
		return widens(&node{valueType: *n.item}, &node{valueType: *other.item})
	}
	cost := conversionCost(n, other.valueType)
	return cost > 0 && cost < 8 && other.kind != zoneKind
}

// withCommonForm keeps nanoseconds if any value has them, and a narrower form only if it alters no value.
func withCommonForm(t valueType, nodes []*node) valueType {
	if t.kind == listKind {
		var items []*node
		for _, n := range nodes {
			if n.kind == listKind {
				items = append(items, &node{valueType: *n.item})
			}
		}
		return listOf(withCommonForm(*t.item, items))
	}
	t.form = plainForm
	for _, n := range nodes {
		t.form = max(t.form, n.form)
		if n.form == nanosForm {
			t.form = nanosForm
			return t
		}
	}
	for _, n := range nodes {
		if n.form != t.form && n.kind != nullKind && (t.form != float32Form || !printsAsFloat32(n)) {
			t.form = plainForm
		}
	}
	return t
}

func knownNumber(n *node) (float64, bool) {
	if whole, ok := known[int64](n); ok {
		return float64(whole), true
	}
	return known[float64](n)
}

// printsAsFloat32 reports whether a constant, such as 0.1, would come out of a float32 column as it was written.
func printsAsFloat32(n *node) bool {
	value, ok := knownNumber(n)
	back, _ := strconv.ParseFloat(strconv.FormatFloat(float64(float32(value)), 'g', -1, 32), 64)
	return ok && back == value
}

// asFloat32 rounds a constant as a float32 column would have, unless that leaves nothing of it.
func asFloat32(n *node) *node {
	value, ok := knownNumber(n)
	rounded := float64(float32(value))
	if !ok || math.IsInf(rounded, 0) || rounded == 0 {
		return n
	}
	return constantOf(rounded)
}

// convertTo is convert for a type from commonType.
func (c *compiler) convertTo(n *node, t valueType) *node {
	if t.form == float32Form {
		n = asFloat32(n)
	}
	return c.convert(n, t)
}

func (c *compiler) unify(nodes []*node, place string) ([]*node, valueType) {
	t := c.commonType(nodes, place)
	converted := make([]*node, len(nodes))
	for i, n := range nodes {
		converted[i] = c.convertTo(n, t)
	}
	return converted, t
}

type number interface {
	~int32 | ~int64 | ~uint64 | ~float32 | ~float64
}

func convertAll[To, From number](out []To, values []From) {
	for i, value := range values[:len(out)] {
		out[i] = To(value)
	}
}

func identity[T any]() overload {
	return overload{params: []valueType{typeOf[T]()}, result: typeOf[T](), kernel: func(s *step) { s.out.share(s.args[0]) }}
}

func conversionFunctions() table {
	oneIfTrue := func(b bool) int64 { return int64(bytesOf([]bool{b})[0]) }
	return table{
		"int": {identity[int64](), try1(truncateToInt), try1(parseInt), pure1(oneIfTrue), try1(func(s *step, u uint64) int64 {
			if u > math.MaxInt64 {
				return fail[int64](s, outOfRange)
			}
			return int64(u)
		})},
		"float": {
			identity[float64](),
			unaryLoop(func(_ *step, out []float64, a []int64) { convertAll(out, a) }),
			unaryLoop(func(_ *step, out []float64, a []uint64) { convertAll(out, a) }),
			try1(parseFloat), pure1(func(b bool) float64 { return float64(oneIfTrue(b)) }),
		},
		"bool": {identity[bool](), try1(parseBool), pure1(func(x float64) bool { return x != 0 })},
		"string": {
			identity[string](), pure1(strconv.FormatBool), pure1(time.Duration.String), try1(formatFloat), try1(formatTime),
			try1(func(s *step, n int64) string { return s.keep(strconv.AppendInt(s.text, n, 10)) }),
			try1(func(s *step, n uint64) string { return s.keep(strconv.AppendUint(s.text, n, 10)) }),
			try1(func(s *step, b rawBytes) string {
				if !utf8.ValidString(string(b)) {
					return fail[string](s, unparsable)
				}
				return string(b)
			}),
		},
	}
}

func truncateToInt(s *step, x float64) int64 {
	if !(x >= math.MinInt64 && x < math.MaxInt64) {
		return fail[int64](s, outOfRange)
	}
	return int64(x)
}

func wholeNumber(s *step, x float64) int64 {
	if x != math.Trunc(x) {
		return fail[int64](s, notWhole)
	}
	return truncateToInt(s, x)
}

// failToParse tells text that stands for no value, such as "" and "NA", from text that is wrong.
func failToParse[T any](s *step, text []byte) T {
	if scalar.IsMissing(text) {
		return fail[T](s, empty)
	}
	return fail[T](s, unparsable)
}

func trimmed(text string) []byte { return bytesIn(strings.TrimSpace(text)) }

func parseFloat(s *step, text string) float64 {
	x, err := scalar.ParseFloat(trimmed(text))
	if err != nil {
		return failToParse[float64](s, trimmed(text))
	}
	return x
}

func parseInt(s *step, text string) int64 {
	decimal, ok := scalar.ParseDecimal(trimmed(text))
	if !ok {
		return failToParse[int64](s, trimmed(text))
	}
	switch magnitude, exact, fits := decimal.Scaled(0); {
	case fits && !exact:
		return fail[int64](s, notWhole)
	case fits && decimal.Negative && magnitude <= -math.MinInt64:
		return -int64(magnitude)
	case fits && magnitude <= math.MaxInt64:
		return int64(magnitude)
	}
	return fail[int64](s, outOfRange)
}

func parseBool(s *step, text string) bool {
	word := trimmed(text)
	if value, ok := scalar.ParseBoolWord(word); ok || string(word) == "1" || string(word) == "0" {
		return value || string(word) == "1"
	}
	return failToParse[bool](s, word)
}

func formatFloat(s *step, x float64) string {
	bits := 64
	if s.inputs[0].form == float32Form {
		bits = 32
	}
	return s.keep(scalar.AppendFloat(s.text, x, bits))
}

func formatTime(s *step, t time.Time) string {
	if s.inputs[0].form == dateForm {
		return s.keep(t.AppendFormat(s.text, time.DateOnly))
	}
	return s.keep(t.AppendFormat(s.text, time.RFC3339Nano))
}
