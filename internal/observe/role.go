package observe

import (
	"slices"
	"time"
)

const mostSwaps = 200

// Role takes the reports on one of a score node's models. A nil one does nothing.
type Role struct {
	node   *Reporter
	model  Model
	filled bool // it has been given a model, or none
	scores scores
}

// Role returns the same for a name each time. The first must be [Serving].
func (r *Reporter) Role(name string, fraction float64) (role *Role) {
	r.locked(func() {
		if i := slices.IndexFunc(r.roles, func(role *Role) bool { return role.model.Role == name }); i >= 0 {
			role = r.roles[i]
			return
		}
		role = &Role{node: r, model: Model{Role: name, Fraction: fraction}}
		r.roles = append(r.roles, role)
	})
	return role
}

// Fill says which model plays the role. The version is empty for none.
func (r *Role) Fill(version, from string, created time.Time) {
	if r == nil {
		return
	}
	r.node.locked(func() {
		m, now, first := &r.model, time.Now(), !r.filled
		if r.filled = true; version == m.Version {
			return
		}
		if !first {
			m.Swaps++
			r.node.swaps = keepLast(r.node.swaps, mostSwaps, Swap{Time: now, Role: m.Role, Old: m.Version, New: version})
		}
		if m.Version, m.From, m.Created, m.Loaded = version, text(from), plausible(created), now; version == "" {
			m.Loaded = time.Time{}
		}
	})
}

// plausible keeps a time from a file within the years that JSON and Unix time can hold.
func plausible(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 2200 {
		return time.Time{}
	}
	return t
}

// Refused counts a new model that could not take the role.
func (r *Role) Refused() {
	if r != nil {
		r.node.locked(func() { r.model.Refusals++ })
	}
}

// Scored takes a batch's scores, row after row.
func (r *Role) Scored(shape *Shape, values []float64) {
	if r != nil {
		r.scores.add(shape, values)
	}
}
