// Package featurecolumn is the Arrow form of a transform's features, which the transform node writes and a model reads.
//
// A dense feature is a float32 column. A wide group is one column of structs with two lists, indexes and values,
// which is a compressed sparse row matrix as it lies in memory. Each field's metadata says which features it holds.
// Names go there as a digest, because a group may have a million, and a message may repeat its schema.
package featurecolumn

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/zeebo/xxh3"
)

const (
	metadataKey = "windrow.features"
	version     = 1
)

var sparseType = arrow.StructOf(
	arrow.Field{Name: "indexes", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true},
	arrow.Field{Name: "values", Type: arrow.ListOf(arrow.PrimitiveTypes.Float32), Nullable: true},
)

// Info says what a column holds.
type Info struct {
	// First is the index of the column's first feature, of the Total that its transform gives.
	First int `json:"first"`
	Total int `json:"total"`
	// Name is that of the first feature, whatever the column is called.
	Name string `json:"name"`
	// Input names the raw column that the features are made from, if that is one.
	Input string `json:"input,omitempty"`
	// Categories is the [Digest] of the names of a dense feature's codes, if it has any.
	Categories string `json:"categories,omitempty"`

	// Width counts the features of a sparse column, and is 0 for a dense one.
	Width int `json:"width,omitempty"`
	// Names identifies the features of a sparse column; see [DigestFeatures].
	Names string `json:"names,omitempty"`
	// ZerosAreValues is what the function of that name says of a sparse column's group.
	ZerosAreValues bool `json:"zeros_are_values,omitempty"`
}

type stored struct {
	Version int `json:"version"`
	Info
}

// Field returns the field of a column.
func Field(name string, info Info) arrow.Field {
	text, _ := json.Marshal(stored{version, info}) // numbers and strings cannot fail
	return arrow.Field{Name: name, Type: info.dataType(), Metadata: arrow.NewMetadata([]string{metadataKey}, []string{string(text)})}
}

func (info Info) dataType() arrow.DataType {
	if info.Width > 0 {
		return sparseType
	}
	return arrow.PrimitiveTypes.Float32
}

// Describe reports whether a field is one that [Field] made.
func Describe(field arrow.Field) (Info, bool) {
	var s stored
	text, ok := field.Metadata.GetValue(metadataKey)
	if !ok || json.Unmarshal([]byte(text), &s) != nil || s.Version != version || s.Width < 0 {
		return Info{}, false
	}
	if !arrow.TypeEqual(field.Type, s.dataType()) { // it has been cast
		return Info{}, false
	}
	return s.Info, true
}

// CheckVersion refuses a field that a later release made, which [Describe] would take for a plain column.
func CheckVersion(field arrow.Field) error {
	var s stored
	text, _ := field.Metadata.GetValue(metadataKey)
	if _ = json.Unmarshal([]byte(text), &s); s.Version > version { // a field of another type does not hide the version
		return fmt.Errorf("column %q holds features in format %d, which needs a newer version of Windrow", field.Name, s.Version)
	}
	return nil
}

// ZerosAreValues reports whether a kind of group is one of DLR's, which hands its models dense matrices.
func ZerosAreValues(groupKind string) bool { return strings.HasPrefix(groupKind, "dlr_") }

// Respell returns a feature's name as LightGBM saves it.
func Respell(name string) string { return strings.ReplaceAll(name, " ", "_") }

// DigestFeatures is a [Digest] that LightGBM's spelling does not change.
func DigestFeatures(names []string) string {
	respelt := make([]string, len(names))
	for i, name := range names {
		respelt[i] = Respell(name)
	}
	return Digest(respelt)
}

// Digest stands for a list of names. It is empty for an empty list.
func Digest(names []string) string {
	if len(names) == 0 {
		return ""
	}
	hash := xxh3.New()
	for _, name := range names {
		_, _ = hash.WriteString(name + "\x00") // a hash takes all that it is given
	}
	return strconv.FormatUint(hash.Sum64(), 16)
}
