// Package history keeps the recent rows of each key in a map of bytes, and gives the features of each new row.
//
// A key's rows are a B-tree in order of time. Each inner entry holds the summary of the rows below it, so a span is a
// few summaries at each of its ends, whatever its length, and a row may come out of order. Nothing is ever subtracted,
// so a huge value leaves no error behind. The root is inside the key's own record: most keys have nothing else.
//
// The shape of a tree, and so every rounding, follows from the key's own rows alone. A row that can see none of the
// earlier ones starts a new tree, just as if the key had expired, and so expiry changes no value. Products are rounded
// before they are added, and the exponential is our own, so that every processor gives the same bits.
//
// # Stored form, version 1
//
// Words are 8 bytes, little-endian. Times are microseconds since 1970. A key of the map starts with one letter:
//
//	h                   version, checksum of the measures, and a checksum of the name of each partition (words)
//	c NUMBER            a partition's clock: round, time, votes (words)
//	k KEY               deadline (word); clock, round, next number, late rows, height, indexed, shelved (uvarints); the root's entries
//	s KEY               the shelf: that record as it was before a leap in time
//	p NUMBER KEY        the entries of a page
//	d COLUMN HASH KEY   time and number of the latest row that has a value, for a key that has had pages
//
// A row is its time, its number, a float for each number column, three words for each distinct column (hash, time of
// the value's row before, whether it is the value's latest row) and, if rows carry bytes, a 2-byte length and those.
// An inner entry is the time and number of its last row, the time of its first, its page and its summary.
package history
