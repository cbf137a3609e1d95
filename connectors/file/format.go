package file

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/pipeline"
)

// standardStream is the path that means standard input or output.
const standardStream = "-"

func formatFields(fallback string) []pipeline.Field {
	return []pipeline.Field{
		{Name: "format", Type: pipeline.TypeString,
			Doc: "`json`, `csv`, `tsv`, `arrow`, `arrow_file` or `parquet`. By default the extension decides, " + fallback + "."},
		{Name: "compression", Type: pipeline.TypeString,
			Doc: "`none`, `gzip` or `zstd`. By default a last extension of `.gz` or `.zst` decides."},
		{Name: "separator", Type: pipeline.TypeString, Doc: "CSV: the character between fields, or `tab`."},
		{Name: "header", Type: pipeline.TypeBool, Default: true, Doc: "CSV: whether the first row names the columns."},
		{Name: "decimal_comma", Type: pipeline.TypeBool, Doc: "CSV: whether numbers are written like 12,5. By default a source detects it, and a sink writes a point."},
	}
}

// encoding is what the settings of formatFields and the path's extensions say. Empty parts are left to arrowio.
type encoding struct {
	format      arrowio.Format
	compression arrowio.Compression
	csv         arrowio.CSVOptions
}

func encodingOf(cfg *pipeline.Config) (encoding, error) {
	e := encoding{csv: arrowio.CSVOptions{NoHeader: !cfg.Bool("header"), DecimalComma: cfg.Bool("decimal_comma")}}
	var errs []error
	var err error
	if name := cfg.String("format"); name != "" {
		if e.format, err = arrowio.ParseFormat(name); err != nil {
			errs = append(errs, cfg.Errorf("format", "%w", err))
		}
	}
	if name := cfg.String("compression"); name != "" {
		if e.compression, err = arrowio.ParseCompression(name); err != nil {
			errs = append(errs, cfg.Errorf("compression", "%w", err))
		}
	}
	switch separator := cfg.String("separator"); {
	case strings.EqualFold(separator, "tab") || separator == `\t`:
		e.csv.Separator = '\t'
	case len(separator) == 1:
		e.csv.Separator = separator[0]
	case separator != "":
		errs = append(errs, cfg.Errorf("separator", "separator: must be one ASCII character, or tab"))
	}
	return e, errors.Join(errs...)
}

// checkExtension refuses a name that promises what we cannot write, as the file would hold plain JSON instead.
func (e encoding) checkExtension(cfg *pipeline.Config) error {
	switch extension := strings.ToLower(filepath.Ext(cfg.String("path"))); extension {
	case ".xlsx", ".xls", ".ods", ".avro", ".orc", ".pkl", ".npy", ".h5", ".xml":
		if e.format == "" {
			return cfg.Errorf("path", "%s files cannot be written; use .csv, .jsonl, .parquet or .arrow", extension)
		}
	case ".zip", ".bz2", ".xz", ".lz4", ".7z", ".br", ".snappy":
		if e.compression == "" {
			return cfg.Errorf("path", "%s files cannot be written; use .gz or .zst", extension)
		}
	}
	return nil
}

// forWriting fills in what the settings leave open, from the path.
func (e encoding) forWriting(path string) encoding {
	format, compression := arrowio.FormatOf(path)
	e.format = cmp.Or(e.format, format, arrowio.JSON)
	e.compression = cmp.Or(e.compression, compression, arrowio.Uncompressed)
	return e
}

func (e encoding) String() string {
	if e.compression == arrowio.Uncompressed {
		return string(e.format)
	}
	return string(e.format) + " with " + string(e.compression)
}
