// Package neon holds the mask kernel's routines for Arm's NEON, which every arm64 CPU has.
//
// A mask is four quarters of 128 rows, each one vector. Within a quarter, row r is bit r/16 of byte
// r%16, so that transposing the bits of eight masks gives eight vectors of consecutive rows.
package neon

//go:generate go run -C ../../_generate ./neon ../internal/neon/routines_arm64.s

const name = "neon"
