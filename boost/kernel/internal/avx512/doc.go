// Package avx512 holds the mask kernel's routines for AVX-512. They need only its foundation, AVX512F.
//
// A mask is one vector. Row 64j+16q+l is bit j of byte q of dword l. A comparison of 16 rows then
// sets one bit in each dword, and after the transposition, a shift by 8q gives the leaf numbers of
// 16 consecutive rows. The other strategies run package avx2's routines.
package avx512

//go:generate go run -C ../../_generate ./avx512 -out ../internal/avx512/routines_amd64.s

const name = "avx512"
