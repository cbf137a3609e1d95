package scalar

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// checkFast reports whether FastFloat took text, and fails if it then disagrees with strconv.
func checkFast(t *testing.T, text string) bool {
	got, end := FastFloat([]byte(text), 0)
	if end == 0 {
		return false
	}
	if want, err := strconv.ParseFloat(text[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v, want %v", text, got, want)
	}
	return true
}

func TestFastFloatRoundsAsStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200_000 {
		digits := strconv.FormatUint(random.Uint64N(1e19)>>random.IntN(60)+10, 10)
		point := 1 + random.IntN(len(digits)-1)
		require.True(t, checkFast(t, digits[:point]+"."+digits[point:]))
		require.True(t, checkFast(t, "-0."+digits[:min(len(digits), 18)]+","))
		// Exactly between two floats, and a little to each side.
		whole := strconv.FormatUint(1<<52+random.Uint64N(1<<52), 10)
		require.True(t, checkFast(t, whole+".5") && checkFast(t, whole+".499") && checkFast(t, whole+".501"))
	}
}

func TestShortFloatsReadAsTheOthers(t *testing.T) {
	const alphabet = "0001234567899...--,,eE/+ }\x00\xb0\xff"
	random := rand.New(rand.NewPCG(3, 3))
	for range 100_000 {
		text := strconv.AppendFloat(nil, random.NormFloat64()*math.Pow10(random.IntN(7)), 'f', random.IntN(8), 64)
		text = append(text, ",12345678"...)
		for range random.IntN(3) {
			text[random.IntN(10)] = alphabet[random.IntN(len(alphabet))]
		}
		got, end := FastFloat(text, 0)
		if want, wantEnd := anyFloat(text, 0); end != wantEnd || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q: got %v up to %d, want %v up to %d", text, got, end, want, wantEnd)
		}
	}
}

func TestAppendFloatWritesAsStrconv(t *testing.T) {
	check := func(f float64) {
		for size, value := range map[int]float64{64: f, 32: float64(float32(f))} {
			if got, want := string(AppendFloat(nil, value, size)), strconv.FormatFloat(value, 'f', -1, size); got != want {
				t.Fatalf("at %d bits: got %s, want %s", size, got, want)
			}
		}
	}
	random := rand.New(rand.NewPCG(2, 2))
	for exponent := -19; exponent < 30; exponent++ {
		power := math.Ldexp(1, exponent)
		check(power)
		check(math.Nextafter(power, 0))
		for range 2000 {
			check(power * (1 + random.Float64()))
			check(-power * (1 + float64(random.IntN(1<<12))/(1<<12))) // ties are among these
			check(math.Ceil(power*(1+random.Float64())*1e5) / 1e5)
		}
	}
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"0", "-12345678.12345678", "9007199254740993", "1.50e1", "18446744073709551616", ".5", "00", "-204.7356,1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkFast(t, text)
		if got, end := FastUint([]byte(text), 0); end > 0 {
			require.Equal(t, text[:end], strconv.FormatUint(got, 10))
		}
		d, ok := ParseDecimal([]byte(text))
		if !ok || text[0] > '9' || max(d.exponent, -d.exponent) > 400 {
			return
		}
		want, _ := new(big.Rat).SetString(text)
		whole := new(big.Int).Quo(want.Abs(want).Num(), want.Denom())
		magnitude, exact, fits := d.Scaled(0)
		if require.Equal(t, whole.IsUint64(), fits); fits {
			require.Equal(t, whole.Uint64(), magnitude)
			require.Equal(t, want.IsInt(), exact)
		}
		if value, err := ParseFloat([]byte(text)); err == nil {
			again, err := strconv.ParseFloat(string(AppendFloat(nil, value, 64)), 64)
			require.NoError(t, err)
			require.Equal(t, math.Float64bits(value), math.Float64bits(again))
		}
	})
}
