// Package secure holds the settings with which connectors encrypt connections and find their secrets.
//
// No error here quotes a secret or the content of a file.
package secure

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// maxFileBytes is far above any certificate bundle or token.
const maxFileBytes = 4 << 20

// Settings are those of one object, from a job file or a URL. A [pipeline.Config] is one.
type Settings interface {
	String(name string) string
	Bool(name string) bool
	StringMap(name string) (keys, values []string)
	Errorf(name, format string, args ...any) error
}

// Secret returns the current value of a secret.
type Secret func() (string, error)

// PlanSecret reads the setting name, or else name_file, which is read again at each use so that it can be rotated.
// It returns nil if neither is set.
func PlanSecret(settings Settings, name string) (Secret, error) {
	setting := name + "_file"
	value, path := settings.String(name), settings.String(setting)
	switch {
	case value != "" && path != "":
		return nil, settings.Errorf(setting, "give %s or %s, not both", name, setting)
	case value != "":
		return func() (string, error) { return value, nil }, nil
	case path == "":
		return nil, nil
	}
	read := func() (string, error) {
		content, err := readFile(path)
		// Editors and echo add these.
		secret := strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
		if err == nil && secret == "" {
			err = fmt.Errorf("%s is empty", path)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", setting, err)
		}
		return secret, nil
	}
	if _, err := read(); err != nil {
		return nil, settings.Errorf(setting, "%w", err)
	}
	return read, nil
}

func readFile(path string) ([]byte, error) {
	if strings.Contains(path, "-----BEGIN") {
		return nil, errors.New("want the path of a file, not its content")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileBytes>>20)
	}
	return content, err
}
