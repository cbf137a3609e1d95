// Package avx2 runs a [plan.Plan] with AVX2 instructions.
//
// A mask is two halves of 256 rows, each one vector. Within a half, row r is bit r/32 of byte
// r%32, so that transposing the bits of eight masks gives eight vectors of consecutive rows.
//
// The assembly checks no bounds. It reads the caller's columns only in whole vectors of rows that
// exist, and otherwise works in a scratch area sized from the plan. Rows past the end of a batch
// hold leftovers, which is safe because any bits at all lead to some leaf of the tree.
package avx2

//go:generate go run -C ../../_generate . -out ../internal/avx2/routines_amd64.s
