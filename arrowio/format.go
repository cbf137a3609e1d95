package arrowio

import (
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
