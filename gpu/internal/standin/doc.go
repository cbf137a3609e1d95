// Package standin lets tests control the stand-in for the CUDA driver library, whose source is in
// the driver folder. gpu/scripts/test builds it and puts it on the library path.
//
// The stand-in runs the real kernel source on the host, under the real Go binding. It checks each
// load, store and atomic for bounds, alignment, races and unwritten reads, in shared and in device
// memory, and that all threads of a block reach a barrier. It runs queued work only when that is waited for, refuses
// asynchronous copies from unpinned memory and calls with no current context, and counts what is
// still allocated. It says nothing about speed, or about the compiled PTX.
//
// It shows three devices: a large one, one with little shared memory, and one too old to use.
package standin
