package kafka_test

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/internal/registry/server"
)

func startRegistry(t *testing.T, handler http.Handler) (url string, client *api.Client) {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return listener.URL, api.NewClient(api.Config{URLs: []string{listener.URL}, RetryTimeout: patience})
}

// fixture is a message in confluent.json, which confluent_fixtures.py writes.
type fixture struct {
	Key, Value []byte
	Headers    map[string][]byte
}

func fixturesOf(records []*kgo.Record) (fixtures []fixture) {
	for _, r := range records {
		f := fixture{r.Key, r.Value, map[string][]byte{}}
		for _, h := range r.Headers {
			f.Headers[h.Key] = h.Value
		}
		fixtures = append(fixtures, f)
	}
	return fixtures
}

var confluentRows = map[string]string{
	"avro": `{"id":-4611686018427387904,"ratio":0.5,"state":"PAID","shop.name":"Café","shop.floor":null,"sizes":[1,-300],"at":"2024-02-29T12:30:01.25Z",` +
		`"day":"1969-12-31","opens":"09:30:00.000005","price":-1.28,"fee":-0.005,"token":"00000000-0000-0000-0000-000000000007","raw":"AP8=","gift":true,"k":"k0"}`,
	"protobuf": `{"id":-4611686018427387904,"ratio":0.5,"state":"PAID","shop.name":"` + strings.Repeat("Café", 30) + `","shop.floor":0,"sizes":[1,-300],"tags":["a",""],` +
		`"at":"2024-02-29T12:30:01.25Z","wait":-1.5,"tip":0,"day":"1969-12-31","price":-1.28,"card":null,"account":18446744073709551615,"raw":"AP8=","gift":true,"k":"k0"}`,
	"json_schema": `{"id":1,"shop.name":"Café","sizes":[1.5],"at":"2024-02-29T12:30:01.25Z","k":"k0"}`,
}

// Confluent's serialisers wrote the originals, and its deserialisers have read the rest.
func TestRegistryFormatsAgreeWithConfluent(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(filepath.Join("testdata", "registry", "confluent.json"))
	require.NoError(t, err)
	var file struct {
		Cases []struct {
			Format                     string
			SchemaID                   string `json:"schema_id"`
			DerivedSchema              string `json:"derived_schema"`
			Schemas                    []api.Schema
			Originals, Copies, Derived []fixture
		}
	}
	require.NoError(t, json.Unmarshal(text, &file))
	require.Len(t, file.Cases, 6)
	for _, c := range file.Cases {
		t.Run(c.Format+" "+c.SchemaID, func(t *testing.T) {
			w := newWorld(t, 1)
			url, client := startRegistry(t, server.New())
			for _, s := range c.Schemas {
				_, err := client.Register(t.Context(), s.Subject, s)
				require.NoError(t, err)
			}
			for _, m := range c.Originals {
				r := &kgo.Record{Key: m.Key, Value: m.Value}
				for name, value := range m.Headers {
					r.Headers = append(r.Headers, kgo.RecordHeader{Key: name, Value: value})
				}
				w.send(r)
			}
			columns, err := kafka.SubjectColumns(t.Context(), url, "in-value", "Order")
			require.NoError(t, err)
			var names []string
			for _, field := range columns.Fields() {
				names = append(names, field.Name)
			}
			both := settings{"registry": settings{"url": url}, "format": c.Format, "key_format": "avro"}
			source := overlaid(both, settings{"schema": columns, "key_schema": settings{"k": "string"}, "stop_at_end": true})
			sink := overlaid(both, settings{"key": "k", "schema_id": c.SchemaID, "columns": names})
			require.Equal(t, confluentRows[c.Format], w.job(source).start().finish()[0])

			w.copyJob(overlaid(source, settings{"group": "derived"}), overlaid(sink, settings{"subject": "derived-value"})).start().finish()
			key, err := client.Latest(t.Context(), "in-key")
			require.NoError(t, err)
			_, err = client.Register(t.Context(), w.name("out")+"-key", key)
			require.NoError(t, err)
			latest := settings{"subject": "in-value", "schema_mode": "latest", "record_name": "Order"}
			w.copyJob(overlaid(source, settings{"group": "same"}), overlaid(sink, latest)).start().finish()
			require.Equal(t, append(c.Derived, c.Copies...), fixturesOf(w.read("out")))
			derived, err := client.Latest(t.Context(), "derived-value")
			require.NoError(t, err)
			require.Equal(t, c.DerivedSchema, derived.Text)
		})
	}
}

func TestRegistryKeysAndTombstones(t *testing.T) {
	w := newWorld(t, 1)
	url, _ := startRegistry(t, server.New())
	w.send(messages(0, `{"id":1,"gone":false}`, `{"id":2,"gone":true}`, `{"gone":null}`)...)
	formats := settings{"registry": settings{"url": url}, "format": "protobuf", "key_format": "json_schema"}
	w.copyJob(settings{"schema": settings{"id": "int64", "gone": "bool"}}, overlaid(formats, settings{"key": "id", "tombstone": "gone"})).start().finish()
	written := w.read("out")
	require.Nil(t, written[1].Value)
	w.send(&kgo.Record{Topic: "out", Key: written[0].Key, Value: []byte("bad")}, &kgo.Record{Topic: "out", Key: []byte("bad"), Value: written[0].Value})
	for policy, want := range map[string][]string{
		"keep":   {`{"gone":false,"k":1}`, `{"gone":null,"k":2}`, `{"gone":null,"k":null}`},
		"skip":   {`{"gone":false,"k":1}`, `{"gone":null,"k":null}`},
		"reject": {`{"gone":false,"k":1}`, `{"gone":null,"k":null}`},
	} {
		j := w.job(overlaid(formats, settings{"topics": "out", "group": policy, "stop_at_end": true, "on_error": "skip", "tombstones": policy,
			"schema": settings{"gone": "bool"}, "key_schema": settings{"k": "int64"}})).start()
		require.Equal(t, want, j.finish(), policy)
		require.Equal(t, policy == "reject", j.Stats().Nodes[0].Rejected == 3, policy)
	}
	require.ErrorContains(t, w.job(settings{"topics": "out", "group": "plain"}).start().wait(), "looks to be in Schema Registry format")
}

func TestADeadLetterKeepsTheHeaderThatNamesItsSchema(t *testing.T) {
	w := newWorld(t, 1)
	url, client := startRegistry(t, server.New())
	_, err := client.Register(t.Context(), "in-value", api.Schema{Text: `"string"`})
	require.NoError(t, err)
	w.send(&kgo.Record{Value: []byte("\x02x"), Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: []byte{0, 0, 0, 0, 1}}}})
	j := w.job(settings{"format": "avro", "registry": settings{"url": url}, "on_error": settings{"dead_letter": "dead"}, "stop_at_end": true})
	dead := w.copyJob(nil, settings{"columns": []string{"value", "headers_base64"}}).spec.Nodes[1]
	dead.Name, dead.From = "dead", nil
	j.spec.Nodes = append(j.spec.Nodes, dead)
	require.Empty(t, j.start().finish())
	require.Equal(t, []string{`{"value":"\u0002x","headers_base64":"{\"__value_schema_id\":\"AAAAAAE=\"}"}`}, values(w.read("out")))
}

func TestRegistryOutageLosesNothing(t *testing.T) {
	w, inner := newWorld(t, 1), server.New()
	var down atomic.Bool
	url, client := startRegistry(t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		inner.ServeHTTP(out, r)
	}))
	_, err := client.Register(t.Context(), "in-value", api.Schema{Text: `"long"`})
	require.NoError(t, err)
	w.send(messages(0, "\x00\x00\x00\x00\x01\x0e")...)
	down.Store(true)
	source := settings{"format": "avro", "registry": settings{"url": url}, "on_error": "skip", "stop_at_end": true, "retry_timeout": "1h"}

	stopped := w.job(source).start()
	stopped.awaitLog("cannot read schema 1; retrying")
	stopped.Drain()
	require.ErrorContains(t, stopped.wait(), "cannot read schema 1")
	require.Zero(t, w.committed())

	patient := w.job(source).start()
	patient.awaitLog("cannot read schema 1; retrying")
	down.Store(false)
	require.Equal(t, []string{`{"id":7}`}, patient.finish())
}

func TestRegistryCredentials(t *testing.T) {
	w, p, inner := newWorld(t, 1), newPKI(t), server.New()
	listener := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		name, secret, _ := r.BasicAuth()
		if name+":"+secret == "ann:hunter2" || r.Header.Get("Authorization") == "Bearer hunter2" && r.Header.Get("target-sr-cluster") == "c" {
			inner.ServeHTTP(out, r)
		} else {
			out.WriteHeader(http.StatusUnauthorized)
		}
	}))
	listener.TLS, listener.Config.ErrorLog = p.serverConfig(t, tls.RequireAndVerifyClientCert), log.New(io.Discard, "", 0)
	listener.StartTLS()
	t.Cleanup(listener.Close)
	mutual := settings{"ca_file": p.path("ca.crt"), "cert_file": p.path("client.pem")}
	for _, c := range []struct {
		registry settings
		want     string
	}{
		{registry: settings{"tls": mutual, "username": "ann", "password": "hunter2"}},
		{registry: settings{"tls": mutual, "token_file": p.write(t, "token", "hunter2\n"), "headers": settings{"target-sr-cluster": "c"}}},
		{settings{"tls": mutual, "token": "hunter2"}, "check the credentials"},
		{settings{"tls": settings{"ca_file": p.path("stranger.crt")}}, "registry.tls.ca_file"},
	} {
		j := w.copyJob(nil, settings{"format": "avro", "registry": overlaid(c.registry, settings{"url": listener.URL})})
		plan, err := j.plan()
		require.NoError(t, err)
		if err = j.start().wait(); c.want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, c.want)
			require.NotContains(t, err.Error(), "hunter2")
		}
		require.NotContains(t, plan.String()+j.logged(), "hunter2")
	}
}

func TestRegistrySubjects(t *testing.T) {
	w := newWorld(t, 1)
	url, client := startRegistry(t, server.New())
	sink := settings{"format": "protobuf", "registry": settings{"url": url}, "schema_file": "testdata/registry/order.proto", "record_name": "Order"}
	run := func(more settings) error { return w.copyJob(nil, overlaid(sink, more)).start().wait() }
	require.ErrorContains(t, run(settings{"schema_mode": "existing"}), `cannot find the schema under subject "shop.proto"`)
	for strategy, subject := range map[string]string{"topic": w.name("out") + "-value", "record": "shop.Events.Order", "topic_record": w.name("out") + "-shop.Events.Order"} {
		require.NoError(t, run(settings{"subject_strategy": strategy}))
		found, err := client.Latest(t.Context(), subject)
		require.NoError(t, err)
		require.Equal(t, []api.Reference{{Name: "shop.proto", Subject: "shop.proto", Version: 1}}, found.References)
	}
	require.NoError(t, run(settings{"schema_mode": "existing"}))
}

func TestRegistrySettingsAreCheckedWithoutDialling(t *testing.T) {
	url, _ := startRegistry(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("planning has dialled") }))
	w, avro := newWorld(t, 1), settings{"format": "avro", "registry": settings{"url": url}}
	proto := overlaid(avro, settings{"format": "protobuf", "schema_file": "testdata/registry/shop.proto"})
	for want, j := range map[string]*job{
		"needs the address of a schema registry": w.job(settings{"format": "avro"}),
		"registry needs format":                  w.job(overlaid(avro, settings{"format": "json"})),
		"windrow schema --registry":              w.job(overlaid(avro, settings{"schema": nil})),
		"cannot hold a password":                 w.job(overlaid(avro, settings{"registry": settings{"url": strings.Replace(url, "//", "//ann:hunter2@", 1)}})),
		"username and password together":         w.job(overlaid(avro, settings{"registry": settings{"url": url, "password": "hunter2"}})),
		`no field "nme"; did you mean "name"?`:   w.job(overlaid(proto, settings{"schema": settings{"nme": "string"}})),
		"is a schema for protobuf":               w.job(overlaid(proto, settings{"format": "avro"})),
		`"id" is in key_schema too`:              w.job(overlaid(avro, settings{"key_format": "avro", "key_schema": settings{"id": "int64"}})),
		"no field for any of the columns":        w.copyJob(nil, proto),
		"remove schema_file":                     w.copyJob(nil, overlaid(proto, settings{"schema_mode": "latest"})),
		"is not a boolean":                       w.copyJob(nil, settings{"key": "id", "tombstone": "id"}),
	} {
		_, err := j.plan()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

// overlaid is merged, but leaves its base as it is.
func overlaid(base, changes settings) settings { return merged(maps.Clone(base), changes) }
