package modelfile

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/windrowml/windrow/model/store"
)

var versionSuffix = regexp.MustCompile(`^(.+)@(?i:(v?\d+|[0-9a-f]{12}|serving))$`)

// readModel returns the content of a file, or of a store's version and the store's location.
func readModel(ctx context.Context, path string, schemes []store.Scheme) (data []byte, location string, err error) {
	location, name := path, "serving"
	if match := versionSuffix.FindStringSubmatch(path); match != nil {
		if _, err := os.Lstat(path); err != nil {
			location, name = match[1], match[2]
		}
	}
	if info, err := os.Stat(location); !strings.Contains(location, "://") && (err != nil || !info.IsDir()) {
		data, err = readFile(path)
		return data, "", err
	}
	s, err := store.Open(location, schemes...)
	if err != nil {
		return nil, "", err
	}
	defer s.Close()
	state, err := s.State(ctx)
	if err != nil {
		return nil, "", err
	}
	if state.Last == 0 && store.IsDirectory(location) {
		return nil, "", fmt.Errorf("%s is a directory, and not a model store", location)
	}
	version, err := state.Find(name)
	if err != nil {
		return nil, "", fmt.Errorf("store %s: %w", location, err)
	}
	data, err = s.Read(ctx, version)
	return data, location, err
}
