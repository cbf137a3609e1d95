package serve

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzPlain(f *testing.F) {
	fuzzRequests(f, "plain.txt", func(*Server) parser { return parsePlain })
}

func FuzzInfer(f *testing.F) {
	f.Add(binaryInputs, binaryData)
	fuzzRequests(f, "infer.txt", func(s *Server) parser { return s.parseInfer })
}

// fuzzRequests checks that any body gets a reply in JSON, is never the server's fault, and leaves nothing in the worker.
func fuzzRequests(f *testing.F, seeds string, parserOf func(*Server) parser) {
	for _, e := range readTranscript(f, seeds) {
		f.Add(e.body, "")
	}
	o := tinyOptions(f, "leaves", "reasons")
	o.Workers, o.Model.Poll = 1, o.Timeout
	s := open(f, o)
	f.Fuzz(func(t *testing.T, text, binary string) {
		reply := handle(s, parserOf(s), strings.NewReader(text+binary), jsonLengthHeader, strconv.Itoa(len(text)))
		answer := reply.Body.String()
		require.Contains(t, []int{http.StatusOK, http.StatusBadRequest, http.StatusRequestEntityTooLarge}, reply.Code, answer)
		if length, err := strconv.Atoi(reply.Header().Get(jsonLengthHeader)); err == nil {
			answer = answer[:length]
		}
		for line := range strings.Lines(answer) {
			require.True(t, json.Valid([]byte(line)), line)
		}
		next := handle(s, parsePlain, strings.NewReader(`{"size": 6}`))
		require.Equal(t, `{"prediction":12,"leaves":[1,1],"reasons":["colour","size"]}`+"\n", next.Body.String())
	})
}
