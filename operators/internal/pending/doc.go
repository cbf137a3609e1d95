// Package pending joins events to their labels by id and time, and keeps both on disk while they wait.
// Rows, ids and labels are only bytes here.
//
// # The log
//
// The disk is scratch space. What lasts is the log that the owner makes of [Store.Changes], with a [Head]. It has the
// pages and the marks, each written once and deleted once. The index is made from the pages when a log is loaded.
//
// # Keys
//
// Pebble's costs go by the key, so the rows of a batch that are close in time share a page, which expires as one.
// Integers are 8 bytes, big-endian, and a time has its sign bit flipped. A place is a time and a serial.
//
//	'a' place                          side, entries    a page, at the time of its last entry
//	'a' place, slot, serial            time, label      a mark: the page's entry in that slot has been joined
//	'i' sized id, side, time, serial   slot, lead       finds an entry by its id and time; the serial is its page's
//
// An entry is its lead, and then its id, label and row, each sized. The lead is how long before its page's time it is.
// That and the lengths in front of what is sized are uvarints. The side is 'e' for events and 'l' for labels, and the
// slot is one byte. An id of more than 64 bytes is replaced by 0xFF and its SHA-256.
package pending
