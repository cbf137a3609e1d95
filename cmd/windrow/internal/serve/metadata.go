package serve

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
)

// describing returns the handler of a route that answers with a small JSON object.
func (s *Server) describing(describe func(*http.Request) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		description, err := describe(r)
		if err != nil {
			s.refuse(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(description) // fails only if the client has gone
	})
}

func (s *Server) describeServer(*http.Request) (any, error) {
	return map[string]any{"name": "windrow", "version": s.Release, "extensions": []string{"binary_tensor_data"}}, nil
}

func describeLiveness(*http.Request) (any, error) { return map[string]bool{"live": true}, nil }

func (s *Server) describeReadiness(*http.Request) (any, error) {
	if s.batcher.Load() == nil {
		return nil, errNoModel
	}
	return map[string]bool{"live": true, "ready": true}, nil
}

func (s *Server) describeModelReadiness(r *http.Request) (any, error) {
	if version := r.PathValue("version"); r.PathValue("name") != s.Name || version != "" && version != s.servingVersion() {
		return nil, refusef(http.StatusNotFound, "no such model or version") // anybody may ask, so it names none
	}
	if s.batcher.Load() == nil {
		return nil, errNoModel
	}
	return map[string]any{"name": s.Name, "ready": true}, nil
}

type tensorMetadata struct {
	Name     string `json:"name"`
	Datatype string `json:"datatype"`
	Shape    []int  `json:"shape"`
}

func (s *Server) describeModel(r *http.Request) (any, error) {
	if err := s.checkName(r); err != nil {
		return nil, err
	}
	sc := s.batcher.Load()
	if sc == nil {
		return nil, errNoModel
	}
	version := s.servingVersion()
	if err := checkVersion(r.PathValue("version"), version); err != nil {
		return nil, err
	}
	return struct {
		Name     string           `json:"name"`
		Versions []string         `json:"versions"`
		Platform string           `json:"platform"`
		Inputs   []tensorMetadata `json:"inputs"`
		Outputs  []tensorMetadata `json:"outputs"`
	}{s.Name, []string{version}, "windrow", describeTensors(sc.inputs.Fields()), describeTensors(sc.results[:len(sc.usual)])}, nil
}

// describeTensors leaves the length of every list open, as the next model may have more trees or classes.
func describeTensors(fields []arrow.Field) []tensorMetadata {
	tensors := make([]tensorMetadata, len(fields))
	for i, field := range fields {
		shape := []int{-1}
		for field.Type.ID() == arrow.LIST {
			shape, field.Type = append(shape, -1), field.Type.(*arrow.ListType).Elem()
		}
		tensors[i] = tensorMetadata{field.Name, datatypeOf(field.Type), shape}
	}
	return tensors
}

func datatypeOf(t arrow.DataType) string {
	if id := t.ID(); id == arrow.BOOL || arrow.IsInteger(id) || arrow.IsFloating(id) {
		return strings.Replace(strings.ToUpper(t.Name()), "FLOAT", "FP", 1)
	}
	return "BYTES"
}

func (s *Server) checkName(r *http.Request) error {
	if name := r.PathValue("name"); name != s.Name {
		return refusef(http.StatusNotFound, "no model %.80q; this server has %q", name, s.Name)
	}
	return nil
}

func checkVersion(asked, serving string) error {
	if asked != "" && asked != serving {
		return refusef(http.StatusNotFound, "version %.80q is not served; %s is", asked, serving)
	}
	return nil
}
