//go:build linux

package main

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// dataset holds the features of a CSV file whose last column is the label.
type dataset struct {
	path    string
	names   []string
	columns [][]float32
	records []string // each row as CSV
	fields  [][]byte // each row as the JSON that follows a message's id
}

func readDataset(path string) (*dataset, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	lines, err := csv.NewReader(text).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(lines) < 2 {
		return nil, fmt.Errorf("%s has no rows", path)
	}
	names := lines[0][:len(lines[0])-1]
	d := &dataset{path: path, names: names, columns: make([][]float32, len(names))}
	for row, line := range lines[1:] {
		var fields []byte
		for i, name := range names {
			value, err := strconv.ParseFloat(line[i], 64)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: column %s: %w", path, row+2, name, err)
			}
			d.columns[i] = append(d.columns[i], float32(value))
			fields = fmt.Appendf(fields, ",%q:%v", name, value)
		}
		d.records = append(d.records, strings.Join(line[:len(names)], ","))
		d.fields = append(d.fields, append(fields, '}'))
	}
	return d, nil
}

// message returns the JSON of a message. The rows repeat as the ids go on.
func (d *dataset) message(id int) []byte {
	fields := d.fields[id%len(d.fields)]
	head := append(make([]byte, 0, 16+len(fields)), `{"id":`...)
	return append(strconv.AppendInt(head, int64(id), 10), fields...)
}
