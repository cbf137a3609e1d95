package container

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var sample = []Section{{"first", false, []byte("one\r\ntwo\n")}, {"empty", true, []byte{}}, {"last", true, []byte("three")}}

const tableEnd = headerSize + 4 + 3*entrySize + sumSize

func encoded(t testing.TB) []byte {
	data, err := Encode(sample)
	require.NoError(t, err)
	return data
}

func placeOf(at int) string {
	switch {
	case at < headerSize:
		return "the header"
	case at < tableEnd:
		return "the table of sections"
	case at < tableEnd+len(sample[0].Content):
		return `section "first"`
	}
	return `section "last"`
}

func TestSectionsComeBack(t *testing.T) {
	sections, err := Decode(encoded(t))
	require.NoError(t, err)
	require.Equal(t, sample, sections)
}

func TestEveryFlippedBitIsPlaced(t *testing.T) {
	for bit := range 8 * len(encoded(t)) {
		data := encoded(t)
		data[bit/8] ^= 1 << (bit % 8)
		require.True(t, Is(data))
		_, err := Decode(data)
		require.ErrorContains(t, err, " in "+placeOf(bit/8), "bit %d", bit)
	}
}

func TestEveryCutIsPlaced(t *testing.T) {
	data := encoded(t)
	for size := 1; size < len(data); size++ {
		require.True(t, Is(data[:size]))
		_, err := Decode(data[:size])
		require.ErrorContains(t, err, fmt.Sprintf("cut short: it ends at byte %d, in %s", size, placeOf(size)))
	}
}

func TestOtherDamage(t *testing.T) {
	data := encoded(t)
	replace := func(in []byte, from, to string) []byte { return bytes.ReplaceAll(in, []byte(from), []byte(to)) }
	table := slices.Clone(data[headerSize : tableEnd-sumSize])
	table[4+nameSize] = 2
	for _, c := range []struct {
		data []byte
		want string
	}{
		{replace(data, "\r\n", "\n"), "converted to LF"},
		{replace(data, "\n", "\r\n"), "converted to CRLF"},
		{replace(replace(data, "\r\n", "\n"), "\n", "\r\n"), "converted to CRLF"},
		{bytes.ToValidUTF8(data, []byte("\ufffd")), "converted to UTF-8"},
		{slices.Concat(data, []byte("\n")), fmt.Sprintf("should end at byte %d", len(data))},
		{withSum(order.AppendUint32([]byte(magic), Version+1)), "format 2, which needs a newer version of Windrow"},
		{slices.Concat(data[:headerSize], withSum(table), data[tableEnd:]), `section "first" is stored in a way that needs a newer`},
	} {
		require.True(t, Is(c.data), c.want)
		_, err := Decode(c.data)
		require.ErrorContains(t, err, c.want)
	}
}

func TestOtherFilesAreNotTakenForBundles(t *testing.T) {
	for _, data := range []string{"", "{", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "WINDROWC\x00\x00\x00\x01\x00", "tree\nversion=v4\n"} {
		require.False(t, Is([]byte(data)), "%q", data)
	}
}

func TestNamesAreChecked(t *testing.T) {
	_, err := Encode([]Section{{Name: "a"}, {Name: "a"}})
	require.ErrorContains(t, err, `two sections "a"`)
	_, err = Encode([]Section{{Name: "a_name_that_is_too_long"}})
	require.ErrorContains(t, err, "not a name")
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f)[headerSize:tableEnd-sumSize], encoded(f)[tableEnd:])
	f.Fuzz(func(t *testing.T, table, contents []byte) {
		_, _ = Decode(slices.Concat(table, contents))
		data := slices.Concat(encoded(t)[:headerSize], withSum(slices.Clone(table)), contents)
		if sections, err := Decode(data); err == nil {
			again, err := Encode(sections)
			require.NoError(t, err)
			require.Equal(t, data, again)
		}
	})
}
