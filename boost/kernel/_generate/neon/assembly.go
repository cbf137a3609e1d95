package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

var out bytes.Buffer

// r is a general register, and v a vector register, which prints as 16 bytes.
type (
	r int
	v int
)

func (n r) String() string { return fmt.Sprint("R", int(n)) }
func (n v) String() string { return n.as("B16") }

func (n v) as(arrangement string) string { return fmt.Sprint("V", int(n), ".", arrangement) }

// list names count registers from n on.
func (n v) list(count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = (n + v(i)).String()
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// op prints an instruction. An int is an immediate.
func op(name string, operands ...any) {
	texts := make([]string, len(operands))
	for i, operand := range operands {
		if texts[i] = fmt.Sprint(operand); fmt.Sprintf("%T", operand) == "int" {
			texts[i] = "$" + texts[i]
		}
	}
	fmt.Fprintf(&out, "\t%s\n", strings.TrimSpace(name+" "+strings.Join(texts, ", ")))
}

func label(name string) { fmt.Fprintf(&out, "%s:\n", name) }

func at(pointer r, offset int) string { return fmt.Sprintf("%d(%v)", offset, pointer) }

// routine is a function whose parameters are all slices, but for a last one called rows.
type routine struct {
	parameters []string
	used       r
}

func begin(name string, parameters ...string) *routine {
	size := 24 * len(parameters)
	if parameters[len(parameters)-1] == "rows" {
		size -= 16
	}
	fmt.Fprintf(&out, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, size)
	return &routine{parameters: parameters}
}

// register returns one that the routine has not yet used.
func (f *routine) register() r {
	if f.used++; f.used > 16 {
		panic("out of registers")
	}
	return f.used - 1
}

func (f *routine) load(parameter, suffix string, offset int) r {
	to := f.register()
	op("MOVD", fmt.Sprintf("%s%s+%d(FP)", parameter, suffix, 24*slices.Index(f.parameters, parameter)+offset), to)
	return to
}

func (f *routine) base(slice string) r   { return f.load(slice, "_base", 0) }
func (f *routine) length(slice string) r { return f.load(slice, "_len", 8) }
func (f *routine) rows() r               { return f.load("rows", "", 0) }

func (f *routine) clone(from r) r {
	to := f.register()
	op("MOVD", from, to)
	return to
}

// repeat runs body, at least once, until steps have used up the count.
func repeat(name string, count r, step int, body func()) {
	label(name)
	body()
	op("SUBS", step, count, count)
	op("BGT", name)
}

// load and store move count vectors. Their Next forms also step the pointer past them.
func load(from r, first v, count int) { op("VLD1", at(from, 0), first.list(count)) }
func store(first v, count int, to r)  { op("VST1", first.list(count), at(to, 0)) }
func storeNext(first v, count int, to r) {
	op("VST1.P", first.list(count), at(to, count*vectorBytes))
}

func loadNext(from r, first v, count int) {
	for done := 0; done < count; done += 4 {
		n := min(4, count-done)
		op("VLD1.P", at(from, n*vectorBytes), (first + v(done)).list(n))
	}
}

func zero(first v, count int) {
	for i := range v(count) {
		op("VMOVI", 0, first+i)
	}
}

// toMask turns a Ref into an address.
func toMask(masks, ref r) {
	op("ADD", fmt.Sprint(ref, "<<3"), masks, ref)
}

// encoded prints an instruction that Go's assembler lacks, from its pattern in the Arm Architecture Reference Manual.
func encoded(name string, pattern uint32, m, n, d v) {
	fmt.Fprintf(&out, "\tWORD $%#08x // %s V%d, V%d, V%d\n", pattern|uint32(m<<16|n<<5|d), name, m, n, d)
}

func (w width) sizeBit() uint32 { return uint32(w.bytes/8) << 22 }

// atLeast sets the lanes of d where n >= m, and so clears those where either is NaN.
func (w width) atLeast(m, n, d v) { encoded("FCMGE."+w.lanes, 0x6e20e400|w.sizeBit(), m, n, d) }

func (w width) add(m, n, d v) { encoded("FADD."+w.lanes, 0x4e20d400|w.sizeBit(), m, n, d) }

// andNot makes d = n &^ m.
func andNot(m, n, d v) { encoded("BIC", 0x4e601c00, m, n, d) }
