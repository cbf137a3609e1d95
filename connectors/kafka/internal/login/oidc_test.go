package login

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/internal/secure"
)

func TestTokensAreRenewedHalfwayAndOutliveAnOutage(t *testing.T) {
	var issued, status atomic.Int32
	status.Store(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Location", "/elsewhere")
		if w.WriteHeader(int(status.Load())); status.Load() != http.StatusOK {
			fmt.Fprint(w, `{"error":"s3cret is wrong"}`)
			return
		}
		fmt.Fprintf(w, `{"access_token":"%d %s %s","expires_in":36000}`, issued.Add(1), r.FormValue("scope"), r.FormValue("audience"))
	}))
	defer server.Close()
	t.Setenv("CLIENT_SECRET", "s3cret")
	settings, err := secure.TakeFromQuery(url.Values{
		"sasl.token_url": {server.URL}, "sasl.client_id": {"ann"}, "sasl.client_secret_env": {"CLIENT_SECRET"},
		"sasl.scope": {"read  write"}, "sasl.audience": {"kafka"},
	}, Field())
	require.NoError(t, err)
	p, err := planProvider(settings)
	require.NoError(t, err)

	began := time.Now()
	for _, step := range []struct {
		hour, status int32
		want         string
	}{
		{0, 200, "1 read write kafka"},
		{4, 200, "1 read write kafka"},
		{6, 200, "2 read write kafka"},
		{12, 503, "2 read write kafka"},
		{17, 503, "token_url answered 503"},
		{18, 307, "refused: token_url answered 307; check sasl.token_url, client_id, client_secret and scope"},
		{19, 200, "3 read write kafka"},
	} {
		p.now = func() time.Time { return began.Add(time.Duration(step.hour) * time.Hour) }
		status.Store(step.status)
		got, err := p.token(t.Context())
		if Refused(err) {
			got = "refused: "
		}
		if err != nil {
			got += err.Error()
		}
		require.Equal(t, step.want, got, "hour %d", step.hour)
	}
}
