// Package avx2 holds the routines for AVX2.
//
// A mask is two halves of 256 rows, each one vector. Within a half, row r is bit r/32 of byte
// r%32, so that transposing the bits of eight masks gives eight vectors of consecutive rows.
package avx2

//go:generate go run -C ../../_generate . -out ../internal/avx2/routines_amd64.s

const name = "avx2"
