// Package pending joins events to their labels by id and time, and keeps both on disk while they wait.
// Rows, ids and labels are only bytes here.
//
// # Checkpoints
//
// Nothing is overwritten. Each key is written once and carries a serial number, so a [Head] need only name the last
// serial and the place that expiry has reached. After a crash, the serials beyond the head's are declared void, and
// their keys are ignored until they expire like any other. Keys are deleted only once a stored head has passed them.
// So a checkpoint costs one sync of the log, and recovery takes no time, however many rows wait.
//
// # Keys
//
// Pebble's costs go by the key, so the rows of a batch that are close in time share a page, which expires as one.
// Integers are 8 bytes, big-endian, and a time has its sign bit flipped. A place is a time and a serial.
//
//	'a' place                          side, entries    a page, at the time of its last entry
//	'a' place, slot, serial            time, label      a mark: the page's entry in that slot has been joined
//	'i' sized id, side, time, serial   slot, lead       finds an entry by its id and time; the serial is its page's
//	'm'                                place            the highest time and serial that were ever written
//	'n'                                place            all before it has left the index
//
// An entry is its lead, and then its id, label and row, each sized. The lead is how long before its page's time it is.
// That and the lengths in front of what is sized are uvarints. The side is 'e' for events and 'l' for labels, and the
// slot is one byte. An id of more than 64 bytes is replaced by 0xFF and its SHA-256.
//
// All that belongs to one id follows from the rows of that id and from the clock, so a store can be split by id, and
// its batches can be replayed from a log.
package pending
