// Package modelfile loads a model by the settings that job files and flags have in common.
package modelfile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/modelbytes"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
)

// Settings are those of the score node that decide how a model is read, as the user wrote them.
type Settings struct {
	// Path is that of a file, or names a store's version as STORE or STORE@VERSION.
	Path string
	// Rounds is "best", "all" or a number. Empty means "best".
	Rounds string
	// Categories is the path of a JSON object that lists each feature's category names.
	Categories      string
	CategoryColumns []string
}

// File is a loaded model.
type File struct {
	*model.Model
	// Version is the start of SHA256, which is the file's [Digest].
	Version, SHA256 string
	// Store is the location of the store that the model came from, if any.
	Store    string
	settings Settings
}

// Error is a failure to load, with the setting at fault.
type Error struct {
	Setting string
	Err     error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

type loadedKey struct{}

// WithLoaded returns a context in which [Load] reuses a file. A command that must look at a model before it plans a
// job thus reads it once, which also lets the model come through a pipe.
func WithLoaded(ctx context.Context, file *File) context.Context {
	return context.WithValue(ctx, loadedKey{}, file)
}

// Load reads a model, which may be in a store of one of the schemes. Its error is an [*Error].
func Load(ctx context.Context, s Settings, schemes ...store.Scheme) (*File, error) {
	if file, ok := ctx.Value(loadedKey{}).(*File); ok && reflect.DeepEqual(file.settings, s.plain()) {
		return file, nil
	}
	options := format.Options{CategoryColumns: s.CategoryColumns}
	var err error
	if options.Rounds, err = parseRounds(s.Rounds); err != nil {
		return nil, &Error{"rounds", err}
	}
	if s.Categories != "" {
		if options.Categories, err = readCategories(s.Categories); err != nil {
			return nil, &Error{"categories", err}
		}
	}
	data, location, err := readModel(ctx, s.Path, schemes)
	if err != nil {
		return nil, &Error{"model", err}
	}
	m, err := model.Parse(data, options)
	if err != nil {
		return nil, &Error{s.blame(err, options), fmt.Errorf("%s: %w", s.Path, err)}
	}
	const versionDigits = 12
	digest := Digest(data)
	return &File{Model: m, SHA256: digest, Version: digest[:versionDigits], Store: location, settings: s.plain()}, nil
}

// AsBundle returns a bundle as it is, and makes one of a bare model, with the command in its lineage.
func (f *File) AsBundle(command string) (*model.Model, error) {
	parts, isBundle := f.Bundle()
	if isBundle {
		return f.Model, nil
	}
	parts.Lineage = model.Lineage{Command: command, Parent: f.Version}
	return model.NewBundle(parts)
}

// plain returns the settings as they come back from a job.
func (s Settings) plain() Settings {
	if s.Path = filepath.Clean(s.Path); len(s.CategoryColumns) == 0 {
		s.CategoryColumns = nil
	}
	return s
}

// blame returns the setting at fault for an error in parsing.
func (s Settings) blame(err error, options format.Options) string {
	switch {
	case !errors.Is(err, model.ErrSettled):
		return "model"
	case options.Rounds != 0:
		return "rounds"
	case s.Categories != "":
		return "categories"
	}
	return "category_columns"
}

// Digest returns the SHA-256 of a file's content, in hexadecimal.
func Digest(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:])
}

// ParseZeros reads the setting zeros. The model refuses a word that it does not know.
func ParseZeros(text string) model.Zeros {
	if text = strings.ToLower(strings.TrimSpace(text)); text == "auto" {
		return model.ZerosAuto
	}
	return model.Zeros(text)
}

func parseRounds(text string) (int, error) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "", "best":
		return 0, nil
	case "all":
		return format.AllRounds, nil
	}
	if rounds, err := strconv.Atoi(text); err == nil && rounds > 0 {
		return rounds, nil
	}
	return 0, fmt.Errorf("rounds must be best, all or a number from 1, not %.40q", text)
}

func readFile(path string) ([]byte, error) {
	if path == "-" {
		return nil, errors.New("this must be a file, not standard input")
	}
	return modelbytes.Read(path)
}
