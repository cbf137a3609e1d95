package trainer

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/model/online"
)

// packs keeps the learner's parts on disk. Those that are new at one save go into one ZIP file, so that a save takes
// one sync however many they are. A pack never changes, and is deleted when none of its parts is needed.
type packs struct {
	dir  string
	last int
	// homes has the pack of each part that is needed, and unwritten the parts of the last pack until it is written.
	homes     map[string]int
	unwritten []online.Part
}

func packName(number int) string { return fmt.Sprintf("%09d.zip", number) }

// plan returns the packs that will hold some parts.
func (p *packs) plan(parts []online.Part) []int {
	homes := map[string]int{}
	for _, part := range parts {
		home, stored := p.homes[part.Name]
		if !stored {
			if len(p.unwritten) == 0 {
				p.last++
			}
			home, p.unwritten = p.last, append(p.unwritten, part)
		}
		homes[part.Name] = home
	}
	p.homes = homes
	return slices.Compact(slices.Sorted(maps.Values(homes)))
}

func (p *packs) write() error {
	if len(p.unwritten) == 0 {
		return nil
	}
	file, err := safefile.Replace(filepath.Join(p.dir, packName(p.last)), 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	archive := zip.NewWriter(file)
	for _, part := range p.unwritten {
		data, err := part.Bytes()
		if err != nil {
			return err
		}
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: part.Name, Method: zip.Store})
		if err != nil {
			return err
		}
		if _, err := entry.Write(data); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	p.unwritten = nil
	return file.Commit()
}

// sweep also deletes what a crash has left.
func (p *packs) sweep() error {
	needed := map[string]bool{}
	for _, home := range p.homes {
		needed[packName(home)] = true
	}
	files, err := os.ReadDir(p.dir)
	for _, file := range files {
		if !needed[file.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(p.dir, file.Name())))
		}
	}
	return err
}

// read returns the content of each part in some packs.
func (p *packs) read(numbers []int) (map[string][]byte, error) {
	parts := map[string][]byte{}
	p.homes = map[string]int{}
	for _, number := range numbers {
		if err := p.readPack(number, parts); err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Join(p.dir, packName(number)), err)
		}
	}
	return parts, nil
}

func (p *packs) readPack(number int, parts map[string][]byte) error {
	archive, err := zip.OpenReader(filepath.Join(p.dir, packName(number)))
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, entry := range archive.File {
		if entry.Method != zip.Store || entry.UncompressedSize64 != entry.CompressedSize64 {
			return zip.ErrFormat
		}
		if parts[entry.Name], err = fs.ReadFile(archive, entry.Name); err != nil {
			return err
		}
		p.homes[entry.Name] = number
	}
	return nil
}
