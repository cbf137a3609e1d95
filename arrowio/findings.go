package arrowio

import (
	"fmt"
	"sync"
)

const maxLateKeys = 5

// findings is what sampling and decoding learn about the input, from any goroutine.
type findings struct {
	sync.Mutex
	notes    []string
	absent   []string
	lateKeys map[string]bool
}

func (f *findings) note(notes ...string) {
	f.Lock()
	defer f.Unlock()
	f.notes = append(f.notes, notes...)
}

// Absent returns the columns whose key has been in no JSON record so far, sampled or decoded. They read as null, so
// a caller that needs one should look here, before the first chunk or after the last. With no records, none is absent.
func (r *Reader) Absent() []string {
	r.findings.Lock()
	defer r.findings.Unlock()
	return append([]string(nil), r.findings.absent...)
}

// Notes returns the warnings that have come up since the last call: what was skipped, renamed or assumed.
func (r *Reader) Notes() []string {
	r.findings.Lock()
	defer r.findings.Unlock()
	notes := r.findings.notes
	r.findings.notes = nil
	return notes
}

func (f *findings) noteLateKey(path []byte) {
	f.Lock()
	defer f.Unlock()
	if len(f.lateKeys) == maxLateKeys || f.lateKeys[string(path)] {
		return
	}
	if f.lateKeys == nil {
		f.lateKeys = map[string]bool{}
	}
	f.lateKeys[string(path)] = true
	f.notes = append(f.notes, fmt.Sprintf("key %.64q is not read, as the first records lack it; declare its type to read it", path))
}
