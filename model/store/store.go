package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/model"
)

// ErrDamaged is the cause when a version's file was read, and reading it again would not help.
var ErrDamaged = errors.New("cannot be used")

// Store is the versions of one model. It is safe for concurrent use, and its errors name it.
type Store struct {
	backend  Backend
	location string
}

// Open returns the store at a location: a directory, or a URL of one of the schemes. It dials and creates nothing.
func Open(location string, schemes ...Scheme) (*Store, error) {
	backend, err := openBackend(location, schemes)
	if err != nil {
		return nil, err
	}
	return New(location, backend), nil
}

// New returns the store that a backend holds. The name is for messages.
func New(name string, backend Backend) *Store { return &Store{backend: backend, location: name} }

// String returns the store's location.
func (s *Store) String() string { return s.location }

// Close closes the backend.
func (s *Store) Close() error { return s.named(s.backend.Close()) }

func (s *Store) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w", s.location, err)
}

// State lists the versions. A store that does not exist yet is empty.
func (s *Store) State(ctx context.Context) (State, error) {
	_, state, err := s.readIndex(ctx)
	return state, s.named(err)
}

func (s *Store) readIndex(ctx context.Context) ([]byte, State, error) {
	data, err := s.backend.ReadIndex(ctx)
	if err != nil {
		return nil, State{}, err
	}
	state, err := decodeIndex(data)
	return data, state, err
}

// Read returns the content of a version's bundle, checked against its SHA-256.
func (s *Store) Read(ctx context.Context, v Version) ([]byte, error) {
	if !sha256Digits.MatchString(v.SHA256) || v.ID != v.SHA256[:idDigits] {
		return nil, s.named(fmt.Errorf("version %d was recorded without a model", v.Number))
	}
	data, err := s.backend.Get(ctx, v.fileName())
	if err != nil {
		return nil, s.named(fmt.Errorf("%v: %w", v, err))
	}
	if digest(data) != v.SHA256 {
		return nil, s.named(fmt.Errorf("%v %w: its file is not what was published", v, ErrDamaged))
	}
	return data, nil
}

// Load returns a version's model.
func (s *Store) Load(ctx context.Context, v Version) (*model.Model, error) {
	data, err := s.Read(ctx, v)
	if err != nil {
		return nil, err
	}
	m, err := model.Parse(data, format.Options{})
	if err != nil {
		return nil, s.named(fmt.Errorf("%v %w: %w", v, ErrDamaged, err))
	}
	return m, nil
}

// Serving loads the version that serves. If there is none, the error wraps [ErrNoVersion].
func (s *Store) Serving(ctx context.Context) (*model.Model, Version, error) {
	var failed Version
	var failure error
	for { // retention may drop a version between the two reads
		state, err := s.State(ctx)
		if err != nil {
			return nil, Version{}, err
		}
		v, err := state.Find("serving")
		if err != nil {
			return nil, v, s.named(err)
		}
		if v.Number == failed.Number {
			return nil, v, failure
		}
		m, err := s.Load(ctx, v)
		if err == nil {
			return m, v, nil
		}
		failed, failure = v, err
	}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// pause waits for a random time up to a limit, so that writers that met once do not meet again.
func pause(ctx context.Context, limit time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(rand.N(limit)):
		return nil
	}
}
