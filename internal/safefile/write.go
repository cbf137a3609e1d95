package safefile

import (
	"fmt"
	"os"
)

// WriteFile replaces the file at path with data, or else leaves it as it was.
func WriteFile(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file, so it cannot be replaced", path)
	}
	file, err := Replace(path, 0o666)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Commit()
	}
	if err != nil {
		file.Close()
		_ = os.Remove(file.Name()) // gone already if only the last sync failed
	}
	return err
}
