package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

// These repeat the constants and records of package lanes.
const (
	togetherLanes, passSteps          = 8, 4
	laneKeys, laneBytes               = 4, 8
	wideChild, wideSlot, wideSizeBits = 8, 12, 4
	narrowThreshold                   = 4
)

// walker holds what the steps of a pass share. The lanes' nodes take most registers, so where their
// keys start is on the stack.
type walker struct{ nodes, keys, sets reg.Register }

// nodeForm is one way to store nodes.
type nodeForm struct {
	name, parameters string
	// keyScale is the size of a key, in the units of the index that step gets.
	keyScale uint8
	step     func(w walker, node reg.GPVirtual, keys Mem)
	// leaf loads a node's index of values, and sets the zero flag if it is a leaf.
	leaf func(nodes reg.Register, node, values reg.GPVirtual)
}

func passes() {
	const wide = "keys, sets []uint64"
	pass(nodeForm{"passNarrow", "keys []uint32", 1, stepNarrow, leafNarrow})
	pass(nodeForm{"passWide", wide, 1, stepWide, leafWide})
	pass(nodeForm{"passWithSets", wide, 2, stepWithSets, leafWide})
}

func pass(form nodeForm) {
	TEXT(form.name, NOSPLIT, "func(live, nodes []byte, "+form.parameters+", leaves []uint32) int")
	firstKeys, next, kept, left := AllocLocal(4*togetherLanes), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	MOVQ(emit.Base("live"), next)
	MOVQ(emit.Base("live"), kept)
	MOVQ(emit.Length("live"), left)
	w := walker{nodes: emit.Base("nodes")}
	Label("lanes")
	var nodes [togetherLanes]reg.GPVirtual
	in := reload(next)
	for i := range nodes {
		nodes[i] = emit.Field(in, i*laneBytes)
		first := GP32()
		MOVWLZX(emit.At(in, i*laneBytes+laneKeys), first)
		if form.keyScale == 2 {
			ADDL(first, first)
		}
		MOVL(first, firstKeys.Offset(4*i))
	}
	if w.keys = emit.Base("keys"); form.keyScale == 2 {
		w.sets = emit.Base("sets")
	}
	for range passSteps {
		for i, node := range nodes {
			form.step(w, node, firstKeys.Offset(4*i))
		}
	}
	Comment("Every lane is stored, and the next overwrites it if it has reached a leaf.")
	in, out, leaves := reload(next), reload(kept), emit.Base("leaves")
	for i, node := range nodes {
		rest, values := emit.Field(in, i*laneBytes+laneKeys), GP64()
		MOVL(node.As32(), emit.At(out, 0))
		MOVL(rest.As32(), emit.At(out, laneKeys))
		SHRL(U8(16), rest.As32())
		form.leaf(w.nodes, node, values)
		MOVL(values.As32(), Mem{Base: leaves, Index: rest, Scale: 4})
		LEAQ(emit.At(out, laneBytes), rest)
		CMOVQNE(rest, out)
	}
	MOVQ(out, kept)
	ADDQ(U8(togetherLanes*laneBytes), next)
	SUBQ(U8(togetherLanes), left)
	JG(LabelRef("lanes"))
	SUBQ(emit.Base("live"), out)
	SHRQ(U8(3), out)
	Store(out, ReturnIndex(0))
	RET()
}

func reload(local Mem) reg.GPVirtual {
	r := GP64()
	MOVQ(local, r)
	return r
}

func stepNarrow(w walker, node reg.GPVirtual, keys Mem) {
	at, link, key := Mem{Base: w.nodes, Index: node, Scale: 8}, GP32(), GP64()
	MOVL(at, link)
	MOVBLZX(link.As8(), key.As32())
	ADDL(keys, key.As32())
	MOVL(Mem{Base: w.keys, Index: key, Scale: 4}, key.As32())
	SHRL(U8(8), link)
	CMPL(at.Offset(narrowThreshold), key.As32())
	ADCL(U8(0), link)
	MOVL(link, node.As32())
}

func leafNarrow(nodes reg.Register, node, values reg.GPVirtual) {
	at := Mem{Base: nodes, Index: node, Scale: 8}
	MOVL(at.Offset(narrowThreshold), values.As32())
	CMPB(at, U8(0))
}

// wideNode spoils the index.
func wideNode(nodes reg.Register, index reg.GPVirtual) Mem {
	SHLQ(U8(wideSizeBits), index)
	return Mem{Base: nodes, Index: index, Scale: 1}
}

func stepWide(w walker, node reg.GPVirtual, keys Mem) {
	at, key := wideNode(w.nodes, node), GP64()
	MOVL(at.Offset(wideSlot), key.As32())
	ADDL(keys, key.As32())
	MOVQ(Mem{Base: w.keys, Index: key, Scale: 8}, key)
	CMPQ(at, key)
	MOVL(at.Offset(wideChild), node.As32())
	ADCL(U8(0), node.As32())
}

func stepWithSets(w walker, node reg.GPVirtual, keys Mem) {
	at, isSet, key, word := wideNode(w.nodes, node), GP64(), GP64(), GP64()
	MOVLQSX(at.Offset(wideSlot), isSet)
	LEAL(Mem{Base: isSet, Index: isSet, Scale: 1}, key.As32()) // doubling drops the mark
	ADDL(keys, key.As32())
	MOVQ(Mem{Base: w.keys, Index: key, Scale: 4}, key)
	SARQ(U8(31), isSet)
	MOVQ(at, word)
	MOVL(at.Offset(wideChild), node.As32())
	prefetchChildren(w.nodes, node)
	CMPQ(word, key)
	ADCL(U8(0), node.As32())
	ADDQ(word, key)
	ANDQ(key, isSet)
	SHRQ(U8(6), isSet)
	MOVQ(Mem{Base: w.sets, Index: isSet, Scale: 8}, word)
	BTQ(key, word)
	ADCL(U8(0), node.As32())
}

// prefetchChildren overlaps their load with that of the set.
func prefetchChildren(nodes reg.Register, child reg.GPVirtual) {
	doubled := GP64()
	LEAQ(Mem{Base: child, Index: child, Scale: 1}, doubled)
	PREFETCHT0(Mem{Base: nodes, Index: doubled, Scale: 8})
}

func leafWide(nodes reg.Register, node, values reg.GPVirtual) {
	at := wideNode(nodes, node)
	MOVL(at, values.As32())
	CMPL(at.Offset(wideSlot), U8(0))
}
