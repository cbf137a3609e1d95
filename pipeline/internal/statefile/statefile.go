// Package statefile stores a job's last checkpoint in one file, replaced atomically.
//
//	8 bytes  "WINDROWC"
//	4 bytes  format version, big-endian
//	4 bytes  CRC-32C of the rest, big-endian
//	rest     a Checkpoint as JSON
package statefile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"

	"github.com/windrowml/windrow/internal/safefile"
)

const (
	magic      = "WINDROWC"
	version    = 1
	headerSize = len(magic) + 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var errDamaged = errors.New("the checkpoint is damaged; restore it from a copy, or delete it to start without state")

// Checkpoint is the state of a whole job at one cut.
type Checkpoint struct {
	Job   string          `json:"job"`
	Nodes map[string]Node `json:"nodes"`
	// Token names the transaction that the checkpoint went with, if any.
	Token string `json:"token,omitempty"`
}

// Node is a source's positions, by stream and partition, or an operator's state.
type Node struct {
	Kind      string                     `json:"kind"`
	Positions map[string]map[int32]int64 `json:"positions,omitempty"`
	State     []byte                     `json:"state,omitempty"`
}

// Load returns an empty checkpoint if there is no file.
func Load(path string) (Checkpoint, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Checkpoint{Nodes: map[string]Node{}}, nil
	}
	if err != nil {
		return Checkpoint{}, err
	}
	return decode(data)
}

// Save leaves the old file or the new one, whenever the process dies.
func Save(path string, c Checkpoint) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	header := binary.BigEndian.AppendUint32([]byte(magic), version)
	header = binary.BigEndian.AppendUint32(header, crc32.Checksum(body, castagnoli))
	file, err := safefile.Replace(path, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(append(header, body...)); err != nil {
		return err
	}
	return file.Commit()
}

func decode(data []byte) (Checkpoint, error) {
	if len(data) < headerSize || string(data[:len(magic)]) != magic {
		return Checkpoint{}, errDamaged
	}
	if v := binary.BigEndian.Uint32(data[len(magic):]); v != version {
		return Checkpoint{}, fmt.Errorf("the checkpoint has format %d, and this version of Windrow reads format %d", v, version)
	}
	var c Checkpoint
	sum, body := binary.BigEndian.Uint32(data[len(magic)+4:]), data[headerSize:]
	if crc32.Checksum(body, castagnoli) != sum || json.Unmarshal(body, &c) != nil || c.Nodes == nil {
		return Checkpoint{}, errDamaged
	}
	return c, nil
}
