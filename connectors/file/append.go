package file

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/safefile"
)

const scanBlock = 256 << 10

// appended is a text file that grows from run to run.
type appended struct{ file *os.File }

// openAppended writes the header, if there is one, only to an empty file.
func openAppended(path string, e encoding, header []byte, logger *slog.Logger) (output, error) {
	if err := os.MkdirAll(filepath.Dir(path), dirPerm); err != nil {
		return nil, err
	}
	f, err := safefile.OpenLocked(path, filePerm)
	if err != nil {
		return nil, err
	}
	a := appended{f}
	if err := a.prepare(e, header, logger); err != nil {
		f.Close()
		return nil, err
	}
	return a, nil
}

// prepare leaves the file's position after its last whole record.
func (a appended) prepare(e encoding, header []byte, logger *slog.Logger) error {
	size, err := a.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	content := io.NewSectionReader(a.file, 0, size)
	var end int64
	var missing []byte
	if e.format == arrowio.JSON {
		end, missing, err = endOfJSON(content)
	} else if end, err = endOfCSV(content, header, e.csv.SeparatorFor(e.format)); end == 0 {
		missing = header
	}
	if err != nil {
		return fmt.Errorf("cannot append: %w; move the file away or choose another path", err)
	}
	if end < size {
		logger.Warn("removing a last line that was cut short", "file", a.file.Name(), "bytes", size-end)
		if err := a.file.Truncate(end); err != nil {
			return err
		}
	}
	if _, err := a.file.Seek(end, io.SeekStart); err != nil {
		return err
	}
	if _, err := a.file.Write(missing); err != nil {
		return err
	}
	return safefile.SyncDir(filepath.Dir(safefile.Resolve(a.file.Name())))
}

// endOfJSON returns where the last whole line ends, and the line end that it lacks, if any.
func endOfJSON(content *io.SectionReader) (end int64, missing []byte, err error) {
	block := make([]byte, scanBlock)
	for end = content.Size(); end > 0; {
		start := max(0, end-scanBlock)
		if _, err := content.ReadAt(block[:end-start], start); err != nil {
			return 0, nil, err
		}
		i := bytes.LastIndexByte(block[:end-start], '\n')
		if end = start + int64(i+1); i >= 0 {
			break
		}
	}
	// A power cut can leave zeros where the last write should be.
	n, _ := content.ReadAt(block[:1], end)
	if n > 0 && block[0] != '{' && block[0] != 0 {
		return 0, nil, errors.New("its last line is not a JSON object")
	}
	var last json.RawMessage
	rest := json.NewDecoder(io.NewSectionReader(content, end, content.Size()-end))
	if rest.Decode(&last) == nil && !rest.More() {
		return content.Size(), []byte("\n"), nil
	}
	return end, nil, nil
}

// endOfCSV returns where the last whole row ends. It reads the whole file, since a line end may be inside quotes.
func endOfCSV(content *io.SectionReader, header []byte, separator byte) (end int64, err error) {
	start := make([]byte, min(int64(len(header)), content.Size()))
	if _, err := io.ReadFull(content, start); err != nil {
		return 0, err
	}
	if !bytes.HasPrefix(header, start) {
		return 0, fmt.Errorf("its header is not %q", bytes.TrimSpace(header))
	}
	block, quoted := make([]byte, scanBlock), false
	previous := byte('\n')
	for offset := int64(0); offset < content.Size(); offset += scanBlock {
		n, err := content.ReadAt(block, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		for i, c := range block[:n] {
			switch {
			case c == '\n' && !quoted:
				end = offset + int64(i) + 1
			case c != '"':
			case quoted || previous == separator || previous == '\n' || previous == '"':
				quoted = !quoted
			default:
				// We write no such quote, and taking it to open a field could make every later row look torn.
				return 0, fmt.Errorf("it has a stray quote at byte %d", offset+int64(i))
			}
			previous = c
		}
	}
	return end, nil
}

func (a appended) write(_ context.Context, p []byte) (int, error) { return a.file.Write(p) }

func (a appended) checkpoint(flush func() error) error {
	if err := flush(); err != nil {
		return err
	}
	return a.file.Sync()
}

func (a appended) finish() error { return a.file.Sync() }
func (a appended) close() error  { return a.file.Close() }
