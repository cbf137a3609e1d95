package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Backend holds a store's bytes, and knows nothing of what they mean. It is safe for concurrent use. One that has
// never been written to reads as empty, and reading creates nothing.
type Backend interface {
	// ReadIndex returns the index, or nil if there is none. The caller does not change it.
	ReadIndex(ctx context.Context) ([]byte, error)
	// SwapIndex replaces the index if it is still old, in one durable step. It returns false if the index is now
	// another, which may also be one that has already replaced the new one.
	SwapIndex(ctx context.Context, old, next []byte) (bool, error)
	// Put makes a file durable. A name is never put with two contents.
	Put(ctx context.Context, name string, content []byte) error
	// Get returns a whole file, or an error that wraps fs.ErrNotExist.
	Get(ctx context.Context, name string) ([]byte, error)
	// Names lists the files, with those that a Put left unfinished.
	Names(ctx context.Context) ([]string, error)
	// Delete removes whatever there is of a file.
	Delete(ctx context.Context, name string) error
	Close() error
}

// Scheme makes the backends of locations that start with its name and "://".
type Scheme struct {
	Name string
	// Open checks a location and dials nothing. It refuses one that holds a secret, since locations are logged.
	Open func(location string) (Backend, error)
}

var (
	// A scheme has two letters or more, unlike a Windows drive.
	schemePrefix = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+)://`)
	// nearURL is a slip such as host:9092/topic, which must not become a directory that stays empty.
	nearURL = regexp.MustCompile(`^\w[\w.,-]+:`)
)

// IsDirectory reports whether a location is a path rather than a URL.
func IsDirectory(location string) bool {
	return !schemePrefix.MatchString(location) && !nearURL.MatchString(location)
}

func openBackend(location string, schemes []Scheme) (Backend, error) {
	if strings.TrimSpace(location) == "" {
		return nil, errors.New("the store's location is empty")
	}
	if IsDirectory(location) {
		return Directory(location), nil
	}
	match, known := schemePrefix.FindStringSubmatch(location), "a directory"
	for _, scheme := range schemes {
		if match != nil && strings.EqualFold(scheme.Name, match[1]) {
			return scheme.Open(location)
		}
		known += " or at " + scheme.Name + "://"
	}
	if match == nil {
		return nil, fmt.Errorf("a store is %s, and this looks like neither; for a directory with a colon in its name, start with ./", known)
	}
	return nil, fmt.Errorf("a store is %s, not at %.20s://", known, match[1])
}
