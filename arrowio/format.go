package arrowio

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Format is a way of writing rows. In options, the zero value means that it is detected, or JSON for writing.
type Format string

// The formats. A reader of either Arrow format reads the other too.
const (
	JSON      Format = "json"       // written as one object a line; read also as arrays and indented objects
	CSV       Format = "csv"        // separated by commas, or in a file by whatever it is found to use
	TSV       Format = "tsv"        // separated by tabs
	Arrow     Format = "arrow"      // the IPC stream format
	ArrowFile Format = "arrow_file" // the IPC file format, also called Feather
	Parquet   Format = "parquet"
)

// IsText reports whether rows of the format are lines of text.
func (f Format) IsText() bool { return f == JSON || f == CSV || f == TSV }

// Compression is applied to a whole file. In options, the zero value means that it is detected, or none for writing.
type Compression string

// The compressions.
const (
	Uncompressed Compression = "none"
	Gzip         Compression = "gzip"
	Zstd         Compression = "zstd"
)

var formatByExtension = map[string]Format{
	".json": JSON, ".jsonl": JSON, ".ndjson": JSON,
	".csv": CSV, ".tsv": TSV, ".tab": TSV,
	".arrows": Arrow, ".arrow": ArrowFile, ".feather": ArrowFile, ".ipc": ArrowFile,
	".parquet": Parquet, ".pq": Parquet,
}

var compressionByExtension = map[string]Compression{".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd}

// ParseFormat returns the format with the given name or extension, in any letter case.
func ParseFormat(name string) (Format, error) {
	switch f := Format(strings.ToLower(name)); {
	case f == Arrow || f == ArrowFile:
		return f, nil
	case formatByExtension["."+string(f)] != "":
		return formatByExtension["."+string(f)], nil
	}
	return "", fmt.Errorf("unknown format %q; use json, csv, tsv, arrow, arrow_file or parquet", name)
}

// ParseCompression returns the compression with the given name or extension, in any letter case.
func ParseCompression(name string) (Compression, error) {
	if strings.EqualFold(name, string(Uncompressed)) {
		return Uncompressed, nil
	}
	if c := compressionByExtension["."+strings.ToLower(name)]; c != "" {
		return c, nil
	}
	return "", fmt.Errorf("unknown compression %q; use none, gzip or zstd", name)
}

// FormatOf returns what a path's extensions say, as in rows.csv.gz. Either result is empty if they do not say.
func FormatOf(path string) (Format, Compression) {
	path = strings.ToLower(path)
	compression := compressionByExtension[filepath.Ext(path)]
	if compression != "" {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return formatByExtension[filepath.Ext(path)], compression
}

// CSVOptions adjusts CSV and TSV. The zero value suits most data.
type CSVOptions struct {
	// Separator stands between fields. By default it is detected in a file, and else a comma, or a tab for TSV.
	Separator byte
	// NoHeader says that a file has no row of names, or is to get none. Its fields are read in the schema's order,
	// or without a schema as f0, f1 and so on. Messages never have a header.
	NoHeader bool
	// DecimalComma reads and writes 12,5 for twelve and a half. In a file with semicolons it is also detected.
	DecimalComma bool
	// DecimalPoint states the opposite for a file, so that 1,234 has a thousands separator even if no other number
	// shows that.
	DecimalPoint bool
	// KeepEmptyRows reads rows of bare separators at a file's end as rows of nulls, like those that data follows. By
	// default they are skipped with a note, as spreadsheets leave them there.
	KeepEmptyRows bool
	// KeepSpaces keeps the spaces around unquoted text, which are dropped by default. Set it if a model was trained
	// on categories that have them.
	KeepSpaces bool
	// AllowFormulas writes text as it is. By default, text that a spreadsheet would run as a formula gets an
	// apostrophe before it, which other programs then see as part of the value.
	AllowFormulas bool
}

// SeparatorFor returns the separator that is written in the format, and that messages are read with.
func (o CSVOptions) SeparatorFor(f Format) byte {
	switch {
	case o.Separator != 0:
		return o.Separator
	case f == TSV:
		return '\t'
	case o.DecimalComma:
		return ';'
	}
	return ','
}

func (o CSVOptions) check() error {
	if o.DecimalComma && o.DecimalPoint {
		return errors.New("the decimal mark cannot be both a comma and a point")
	}
	if c := o.Separator; c >= 0x80 || strings.IndexByte("\"\r\n0123456789.-", c) >= 0 {
		return fmt.Errorf("%q cannot separate CSV fields", c)
	}
	return nil
}
