package lookup

// bytesPerEntry is about what a map spends on an entry, beside its text.
const bytesPerEntry = 96

// version is the rows of a table, by key.
type version struct {
	rows map[string]entry
	// keys has the key of each message's row, in a log whose rows are found by columns of their own.
	keys  map[string]string
	bytes int
}

type entry struct {
	row []byte
	// message is the key of the message that gave the row, if the version has keys.
	message   string
	ambiguous bool
}

func newVersion() *version { return &version{rows: map[string]entry{}, keys: map[string]string{}} }

func (v *version) put(key string, e entry) {
	v.remove(key)
	if v.rows[key], v.bytes = e, v.bytes+e.size(key); e.message != "" {
		v.keys[e.message] = key
	}
}

func (v *version) remove(key string) {
	if e, ok := v.rows[key]; ok {
		v.bytes -= e.size(key)
		delete(v.rows, key)
		delete(v.keys, e.message)
	}
}

func (e entry) size(key string) int {
	if e.message == "" {
		return bytesPerEntry + len(key) + len(e.row)
	}
	return 2*bytesPerEntry + len(key) + len(e.row) + len(e.message)
}
