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
// Integers are 8 bytes, big-endian, and a time has its sign bit flipped. A place is a time and a serial.
//
//	'a' place                     side, sized id, sized label, row    an entry, in the order of expiry
//	'a' place serial              time, label                         a mark: the entry has been joined
//	'i' sized id, side, place                                         finds the entries of an id
//	'm'                           serial, time                        the highest of each that was ever written
//	'n'                           place                               all before it is deleted
//
// The side is 'e' for an event and 'l' for a label. What is sized has its length in front, as a uvarint. An id of more
// than 64 bytes is replaced by 0xFF and its SHA-256.
//
// All that belongs to one id follows from the rows of that id and from the clock, so a store can be split by id, and
// its batches can be replayed from a log.
package pending
