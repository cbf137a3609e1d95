//go:build !amd64 || noasm

package loss

func (Round[F]) logisticMost(_ []Pair, from, _ int) int { return from }
