// Package drift tells when a stream stops being like its past.
//
// [ADWIN] watches one series, such as a model's loss, for a change in its mean. A [Profile] is a small summary of the
// rows that a model was trained on, which its bundle carries; new rows are counted into the same bins, and [Column.Compare] says
// how far they have moved, as a population stability index (PSI).
//
// Nothing here has a clock or a goroutine, and no result depends on how rows are split into batches.
package drift
