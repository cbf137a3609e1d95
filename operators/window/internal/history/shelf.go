package history

import "math"

// weighLeap keeps one wild time from costing a key its rows. A row that is so far ahead that they would have expired
// starts a new tree, and they go on a shelf. The next row that is not late for both says which of the two to keep.
func (h *History) weighLeap(time int64) (takenBack bool) {
	if h.shelved != 0 && time+h.Grace >= h.latest() {
		h.dropShelf()
	} else if h.shelved != 0 {
		return h.takeBack(time)
	}
	if len(h.root) > 0 && time > h.latest()+h.memory+h.Slack {
		h.save(kindShelf)
		h.root, h.height, h.indexed, h.shelved = h.root[:0], 0, 0, 1
	}
	return false
}

// takeBack returns to the shelved rows if a time goes on from them. Had they expired, it would be far behind the clock.
func (h *History) takeBack(time int64) bool {
	round := h.round
	if h.load(kindShelf, h.key); time+h.Grace < h.latest() || time >= h.latest()+h.memory {
		h.load(kindKey, h.key)
		return false
	}
	for i, e := range h.root {
		h.root[i] = h.keep(e)
	}
	h.store.Delete(h.keyName(kindShelf))
	h.round = round
	return true
}

// dropShelf must come before any change to the loaded key, which it reads again.
func (h *History) dropShelf() {
	h.load(kindShelf, h.key)
	h.trim(math.MaxInt64)
	h.store.Delete(h.keyName(kindShelf))
	h.load(kindKey, h.key)
	h.shelved = 0
}

// forget drops all of the loaded key's rows.
func (h *History) forget() {
	if h.shelved != 0 {
		h.dropShelf()
	}
	h.trim(math.MaxInt64)
}
