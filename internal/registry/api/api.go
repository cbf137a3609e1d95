// Package api is the part of Confluent Schema Registry's REST interface that Windrow uses, and a client of it that
// keeps trying while the registry is down.
package api

import "fmt"

// ContentType is that of requests and answers.
const ContentType = "application/vnd.schemaregistry.v1+json"

// MaxBodyBytes bounds a request or an answer. Registries keep schemas under 1 MB.
const MaxBodyBytes = 8 << 20

// Schema is a schema with as much of its identity as a request or an answer has.
type Schema struct {
	Subject string `json:"subject,omitempty"`
	Version int    `json:"version,omitempty"`
	ID      uint32 `json:"id,omitempty"`
	GUID    string `json:"guid,omitempty"`
	// Type is AVRO, PROTOBUF or JSON. Empty means AVRO.
	Type       string      `json:"schemaType,omitempty"`
	Text       string      `json:"schema,omitempty"`
	References []Reference `json:"references,omitempty"`
}

// Reference is another schema that one needs, under the name by which it knows that.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// The codes of a [Refusal].
const (
	NoSubject     = 40401
	NoVersion     = 40402
	NoSchema      = 40403
	InvalidSchema = 42201
)

// Refusal is an answer other than success.
type Refusal struct {
	Status  int    `json:"-"`
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return fmt.Sprintf("HTTP %d: %.400q", r.Status, r.Message) }
