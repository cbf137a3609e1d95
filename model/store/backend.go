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

// A scheme has two letters or more, unlike a Windows drive.
var schemePrefix = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+)://`)

// IsDirectory reports whether a location is a path rather than a URL.
func IsDirectory(location string) bool { return !schemePrefix.MatchString(location) }

func openBackend(location string, schemes []Scheme) (Backend, error) {
	if strings.TrimSpace(location) == "" {
		return nil, errors.New("the store's location is empty")
	}
	if IsDirectory(location) {
		return Directory(location), nil
	}
	name, known := schemePrefix.FindStringSubmatch(location)[1], "a directory"
	for _, scheme := range schemes {
		if strings.EqualFold(scheme.Name, name) {
			return scheme.Open(location)
		}
		known += " or at " + scheme.Name + "://"
	}
	return nil, fmt.Errorf("a store is %s, not at %.20s://", known, name)
}
