package observe

import "time"

// Instant is a reading of the monotonic clock, which costs half as much as [time.Now].
type Instant time.Duration

// Now returns the present, or zero without a recorder.
func (r *Recorder) Now() Instant {
	if r == nil {
		return 0
	}
	return Instant(time.Since(r.started))
}

// Meter measures one worker's batch, and hands all of it to the recorder at once. A nil one does nothing.
type Meter struct {
	recorder *Recorder
	busy     []Instant // by node
	rows     []int64   // by edge
	mark     Instant

	// wall is the time of day at the instant 0, in microseconds. It is taken anew each second, as that clock may be set.
	wall   int64
	wallAt Instant
}

// NewMeter follows Begin.
func (r *Recorder) NewMeter() (m *Meter) {
	r.locked(func() {
		m = &Meter{recorder: r, busy: make([]Instant, len(r.reporters)), rows: make([]int64, len(r.edgeRows)), wall: r.started.UnixMicro()}
	})
	return m
}

// Resume leaves the time since the last call to no node.
func (m *Meter) Resume() {
	if m != nil {
		m.mark = m.recorder.Now()
	}
}

// Charge gives the time since the last call to a node.
func (m *Meter) Charge(node int) {
	if m != nil {
		m.charge(node)
	}
}

func (m *Meter) charge(node int) {
	now := m.recorder.Now()
	m.busy[node] += now - m.mark
	m.mark = now
}

// Carry counts rows on an edge.
func (m *Meter) Carry(edge int, rows int64) {
	if m != nil {
		m.rows[edge] += rows
	}
}

// Written ends a batch of a node's rows, which was closed at an instant. The times are those of its messages, in
// microseconds since 1970, with the least int64 for none.
func (m *Meter) Written(node int, closed Instant, rows int64, times []int64) {
	if m == nil {
		return
	}
	r := m.recorder
	if m.mark-m.wallAt > Instant(time.Second) {
		now := time.Now()
		m.wall, m.wallAt = now.UnixMicro()-now.Sub(r.started).Microseconds(), m.mark
	}
	r.mu.Lock()
	for i, busy := range m.busy {
		r.reporters[i].busy += time.Duration(busy)
		m.busy[i] = 0
	}
	for i, rows := range m.rows {
		r.edgeRows[i] += rows
		m.rows[i] = 0
	}
	source := r.reporters[node]
	source.latency.add(time.Duration(m.mark-closed), rows)
	source.age.addAges(m.wall+time.Duration(m.mark).Microseconds(), times)
	r.mu.Unlock()
}
