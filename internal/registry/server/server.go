// Package server is a schema registry in memory, for tests and for trying a job out. It answers what Confluent's
// serialisers ask. It refuses a schema that does not parse, but checks no compatibility and asks for no credentials.
package server

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/internal/registry/api"
)

// maxStoredBytes bounds the text of all schemas.
const maxStoredBytes = 64 << 20

type stored struct {
	api.Schema
	serialized string
}

type server struct {
	mu       sync.Mutex
	schemas  []stored         // in the order of their ids, from 1
	subjects map[string][]int // the index of each version, from 1
	bytes    int
}

// New returns an empty registry.
func New() http.Handler {
	s, mux := &server{subjects: map[string][]int{}}, http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request, api.Schema) (any, *api.Refusal){
		"GET /schemas/ids/{id}":                      s.byID,
		"GET /schemas/guids/{id}":                    s.byID,
		"GET /subjects":                              s.listSubjects,
		"GET /subjects/{subject}/versions":           s.listVersions,
		"GET /subjects/{subject}/versions/{version}": s.byVersion,
		"POST /subjects/{subject}/versions":          s.register,
		"POST /subjects/{subject}":                   s.find,
		"/":                                          noRoute,
	} {
		mux.Handle(pattern, s.handler(answer))
	}
	return mux
}

func noRoute(*http.Request, api.Schema) (any, *api.Refusal) { //nolint:unparam // every route has this shape
	return nil, &api.Refusal{Status: http.StatusNotFound, Code: http.StatusNotFound, Message: "this registry has no such route"}
}

func refuse(code int, format string, args ...any) *api.Refusal {
	return &api.Refusal{Status: code / 100, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (s *server) handler(answer func(*http.Request, api.Schema) (any, *api.Refusal)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var sent api.Schema
		var result any
		refusal := refuse(api.InvalidSchema, "want JSON with a schema, of at most %d MiB", api.MaxBodyBytes>>20)
		if r.Method != http.MethodPost || json.NewDecoder(http.MaxBytesReader(w, r.Body, api.MaxBodyBytes)).Decode(&sent) == nil {
			s.mu.Lock()
			result, refusal = answer(r, sent)
			s.mu.Unlock()
		}
		w.Header().Set("Content-Type", api.ContentType)
		if refusal != nil {
			w.WriteHeader(refusal.Status)
			result = refusal
		}
		_ = json.NewEncoder(w).Encode(result) // the client has gone
	}
}

func (s stored) as(r *http.Request) api.Schema {
	if r.URL.Query().Get("format") == "serialized" {
		s.Text = s.serialized
	}
	return s.Schema
}

func (s *server) byID(r *http.Request, _ api.Schema) (any, *api.Refusal) {
	for _, schema := range s.schemas {
		if id := r.PathValue("id"); id == schema.GUID || id == fmt.Sprint(schema.ID) {
			return schema.as(r), nil
		}
	}
	return nil, refuse(api.NoSchema, "no such schema")
}

func (s *server) listSubjects(*http.Request, api.Schema) (any, *api.Refusal) {
	return append([]string{}, slices.Sorted(maps.Keys(s.subjects))...), nil
}

func (s *server) listVersions(r *http.Request, _ api.Schema) (any, *api.Refusal) {
	latest, refusal := s.version(r.PathValue("subject"), -1)
	versions := make([]int, latest.Version)
	for i := range versions {
		versions[i] = i + 1
	}
	return versions, refusal
}

// version takes -1 for the newest.
func (s *server) version(subject string, version int) (stored, *api.Refusal) {
	versions := s.subjects[subject]
	if version == -1 {
		version = len(versions)
	}
	switch {
	case len(versions) == 0:
		return stored{}, refuse(api.NoSubject, "no such subject")
	case version < 1 || version > len(versions):
		return stored{}, refuse(api.NoVersion, "no such version")
	}
	found := s.schemas[versions[version-1]]
	found.Subject, found.Version = subject, version
	return found, nil
}

func (s *server) byVersion(r *http.Request, _ api.Schema) (any, *api.Refusal) {
	version, _ := strconv.Atoi(r.PathValue("version")) // 0 is none
	if r.PathValue("version") == "latest" {
		version = -1
	}
	found, refusal := s.version(r.PathValue("subject"), version)
	return found.as(r), refusal
}

// identify returns a schema with its GUID, and its index or -1.
func (s *server) identify(sent api.Schema) (api.Schema, int) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %v", registry.FormatOf(sent), sent.Text, sent.References))
	guid := fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	return api.Schema{GUID: guid, Type: sent.Type, Text: sent.Text, References: sent.References},
		slices.IndexFunc(s.schemas, func(other stored) bool { return other.GUID == guid })
}

func (s *server) find(r *http.Request, sent api.Schema) (any, *api.Refusal) {
	subject := r.PathValue("subject")
	_, index := s.identify(sent)
	version := slices.Index(s.subjects[subject], index) + 1
	if version == 0 && len(s.subjects[subject]) > 0 {
		return nil, refuse(api.NoSchema, "no such schema")
	}
	found, refusal := s.version(subject, version)
	return found.as(r), refusal
}

func (s *server) register(r *http.Request, sent api.Schema) (any, *api.Refusal) {
	schema, index := s.identify(sent)
	subject := r.PathValue("subject")
	if slices.Contains(s.subjects[subject], index) {
		return s.find(r, sent)
	}
	if s.bytes > maxStoredBytes {
		return nil, refuse(api.InvalidSchema, "this registry is full, at %d MiB", maxStoredBytes>>20)
	}
	if index < 0 {
		parsed, err := registry.Resolve(r.Context(), schema, s.follow)
		var serialized string
		if err == nil {
			serialized, err = parsed.Serialized()
		}
		if err != nil {
			return nil, refuse(api.InvalidSchema, "invalid schema: %v", err)
		}
		index, schema.ID = len(s.schemas), uint32(len(s.schemas)+1)
		s.schemas = append(s.schemas, stored{schema, serialized})
	}
	s.subjects[subject], s.bytes = append(s.subjects[subject], index), s.bytes+len(subject)+len(schema.Text)
	return s.find(r, sent)
}

func (s *server) follow(_ context.Context, to api.Reference) (api.Schema, error) {
	found, refusal := s.version(to.Subject, to.Version)
	if refusal != nil {
		return api.Schema{}, fmt.Errorf("reference %q: %w", to.Name, refusal)
	}
	return found.Schema, nil
}
