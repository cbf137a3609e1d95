package page

import (
	"encoding/json"
	"io"
	"io/fs"
	"math"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ask(t *testing.T, method, url, token string) (int, http.Header, string) {
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, response.Header, string(body)
}

func TestOnlyTheStateNeedsTheTokenAndNothingCanBeChanged(t *testing.T) {
	server := listen(t, "secret")
	route(server, replay(3, learningJob))
	for _, c := range []struct {
		method, path, token string
		want                int
	}{
		{"GET", "/", "", http.StatusOK},
		{"GET", "/page/state", "secret", http.StatusOK},
		{"GET", "/page/state?span=24+hours", "secret", http.StatusOK},
		{"GET", "/page/state", "", http.StatusUnauthorized},
		{"GET", "/page/state", "guess", http.StatusUnauthorized},
		{"GET", "/page/state?token=secret", "", http.StatusUnauthorized},
		{"GET", "/page/state?span=ever", "secret", http.StatusBadRequest},
		{"GET", "/page/..%2fpage.go", "", http.StatusNotFound},
		{"GET", "/other", "", http.StatusNotFound},
		{"POST", "/page/state", "secret", http.StatusMethodNotAllowed},
		{"PUT", "/", "secret", http.StatusMethodNotAllowed},
	} {
		status, _, body := ask(t, c.method, server.URL()+c.path, c.token)
		assert.Equal(t, c.want, status, c)
		if c.token != "secret" {
			assert.NotContains(t, body, "not JSON", c)
		}
	}
}

func TestEveryFileIsServedUnderThePolicy(t *testing.T) {
	server := listen(t, "")
	route(server, replay(0, steadyJob))
	files, err := fs.ReadDir(static, "static")
	require.NoError(t, err)
	for _, file := range files {
		status, header, body := ask(t, "GET", server.URL()+"/page/"+file.Name(), "")
		assert.Equal(t, http.StatusOK, status, file.Name())
		assert.NotEmpty(t, header.Get("Content-Type"), file.Name())
		assert.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'")
		assert.Equal(t, "no-referrer", header.Get("Referrer-Policy"))
		for _, address := range anAddress.FindAllString(body, -1) {
			assert.Equal(t, "http://www.w3.org/2000/svg", address, "the name of a namespace is never fetched")
		}
	}
}

var anAddress = regexp.MustCompile(`https?://[^'"\s]+`)

func TestValuesThatJSONLacksSurvive(t *testing.T) {
	type Inner struct {
		Never time.Time `json:"never,omitzero"`
	}
	encoded, err := json.Marshal(forScript(struct {
		Inner
		Numbers []float64          `json:"numbers"`
		ByName  map[string]float64 `json:"by_name"`
		None    []int              `json:"none,omitempty"`
		Unknown *float64           `json:"unknown"`
		When    time.Time          `json:"when"`
		Text    string             `json:"text"`
	}{Numbers: []float64{math.NaN(), math.Inf(1), math.Inf(-1), 3e-8}, ByName: map[string]float64{"a": math.NaN()}, When: time.UnixMilli(1500), Text: "a\xffb"}))
	require.NoError(t, err)
	assert.JSONEq(t, `{"never": null, "numbers": ["NaN", "Inf", "-Inf", 3e-8], "by_name": {"a": "NaN"}, "none": [], "unknown": null, "when": 1500, "text": "a\ufffdb"}`, string(encoded))
}
