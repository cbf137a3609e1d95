package kafka_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/kafka"
)

// access is a listener, and the settings with which it is dialled.
type access struct {
	listener  string
	tls, sasl settings
	want      string // in the error
}

func (a access) settings(addr string, more settings) settings {
	all := merged(settings{"brokers": addr}, more)
	for name, object := range map[string]settings{"tls": a.tls, "sasl": a.sasl} {
		if object != nil {
			all[name] = object
		}
	}
	return all
}

// store moves each secret to a file, as a URL cannot hold one.
func (a access) store(t *testing.T, addr, topic, retryTimeout string) *kafka.Store {
	query := url.Values{"retry_timeout": {retryTimeout}}
	for object, values := range map[string]settings{"tls.": a.tls, "sasl.": a.sasl} {
		for name, value := range values {
			if slices.Contains([]string{"password", "token", "client_secret"}, name) {
				name, value = name+"_file", pki(t.TempDir()).write(t, name, fmt.Sprintln(value))
			}
			query.Set(object+name, fmt.Sprint(value))
		}
	}
	s, err := kafka.NewStore("kafka://" + addr + "/" + topic + "?" + query.Encode())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func (p pki) trust(more settings) settings {
	return merged(settings{"ca_file": p.path("ca.crt")}, more)
}

func as(mechanism, password string) settings {
	return settings{"mechanism": mechanism, "username": user, "password": password}
}

func TestSecuredSourceSinkAndStore(t *testing.T) {
	t.Parallel()
	p := pkiOf(t)
	ways := map[string]access{
		"TLS":                 {listener: tlsOnly, tls: p.trust(nil)},
		"TLS by another name": {listener: tlsOnly, tls: p.trust(settings{"server_name": "broker.test"})},
		"TLS by any name":     {listener: tlsOnly, tls: p.trust(settings{"server_name": "other.test", "verify_hostname": false})},
		"mutual TLS":          {listener: mutualTLS, tls: p.trust(settings{"cert_file": p.path("client.crt"), "key_file": p.path("client.key")})},
		"mutual TLS one file": {listener: mutualTLS, tls: p.trust(settings{"cert_file": p.path("client.pem")})},
		"PLAIN":               {listener: saslTLS, tls: p.trust(nil), sasl: as("PLAIN", password)},
		"PLAIN without TLS":   {listener: saslOnly, sasl: as("plain", password)},
		"SCRAM-SHA-256":       {listener: saslTLS, tls: p.trust(nil), sasl: as("SCRAM-SHA-256", password)},
		"SCRAM-SHA-512":       {listener: saslTLS, tls: p.trust(nil), sasl: as("scram-sha-512", password)},
		"switched off":        {listener: unsecured, tls: settings{"enabled": false, "ca_file": "absent"}, sasl: as("none", "")},
	}
	if onApache(t) {
		token := unsignedToken(time.Hour)
		oidc, _ := identityProvider(t, p, time.Hour)
		ways["token"] = access{listener: saslTLS, tls: p.trust(nil), sasl: settings{"mechanism": "oauthbearer", "token": token}}
		ways["token file"] = access{listener: saslTLS, tls: p.trust(nil), sasl: settings{"mechanism": "oauthbearer", "token_file": p.write(t, "token", token+"\n")}}
		ways["OIDC"] = access{listener: saslTLS, tls: p.trust(nil), sasl: oidc}
	}
	for name, a := range ways {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			addr := w.securedAddr(a.listener, p)
			w.sendRows(0, 3)
			w.copyJob(nil, a.settings(addr, nil)).start().finish()
			j := w.job(a.settings(addr, settings{"topics": "out", "group": "reader", "stop_at_end": true})).start()
			require.Equal(t, rows(0, 3), j.finish())
			require.NotContains(t, j.logged(), secretMark)
			if a.listener == saslOnly {
				require.Contains(t, j.logged(), "in clear text")
			}
			require.Equal(t, rows(0, 3), w.browse(a.settings(addr, settings{"topic": "out"})).start().values())
			s := a.store(t, addr, w.name("models"), "30s")
			w.swap(s, nil, "one")
			w.requireIndex(s, "one")
		})
	}
}

func TestSecurityMistakesAreNamed(t *testing.T) {
	t.Parallel()
	p := pkiOf(t)
	stranger := settings{"ca_file": p.path("stranger.crt")}
	oidc, _ := identityProvider(t, p, time.Hour)
	// These end the job at once, whatever its retry_timeout.
	refused := map[string]access{
		"unknown authority":     {tlsOnly, stranger, nil, "set tls.ca_file"},
		"unknown with any name": {tlsOnly, merged(settings{"verify_hostname": false}, stranger), nil, "set tls.ca_file"},
		"system's authorities":  {tlsOnly, settings{"enabled": true}, nil, "set tls.ca_file"},
		"wrong host name":       {tlsOnly, p.trust(settings{"server_name": "other.test"}), nil, "set tls.server_name"},
	}
	// These can look like a connection that was cut, and are then retried with a warning.
	dropped := map[string]access{
		"TLS missing":           {tlsOnly, nil, nil, "tls"},
		"TLS unwanted":          {unsecured, p.trust(nil), nil, "the listener's protocol is SSL"},
		"SASL missing":          {saslTLS, p.trust(nil), nil, "the listener's protocol is SSL"},
		"no client certificate": {mutualTLS, p.trust(nil), nil, "tls.cert_file"},
		"untrusted certificate": {mutualTLS, p.trust(settings{"cert_file": p.path("stranger.pem")}), nil, "tls.cert_file"},
	}
	if onApache(t) { // the embedded broker hangs up at every failed login
		maps.Copy(refused, map[string]access{
			"wrong PLAIN password": {saslTLS, p.trust(nil), as("plain", secretMark), "check sasl.username and the password"},
			"wrong SCRAM password": {saslTLS, p.trust(nil), as("scram-sha-512", secretMark), "check sasl.username and the password"},
			"wrong mechanism":      {saslOnly, nil, as("scram-sha-256", password), "set sasl.mechanism"},
			"SASL unwanted":        {unsecured, nil, as("scram-sha-256", password), "this listener has no SASL"},
			"expired token":        {saslTLS, p.trust(nil), settings{"mechanism": "oauthbearer", "token": unsignedToken(-time.Hour)}, "check the token's expiry"},
			"not a token":          {saslTLS, p.trust(nil), settings{"mechanism": "oauthbearer", "token": secretMark}, "check the token's expiry"},
			"wrong client secret": {
				saslTLS, p.trust(nil), merged(maps.Clone(oidc), settings{"client_secret": secretMark + "x"}), "token_url answered 401 invalid_client",
			},
		})
	}
	start := func(t *testing.T, a access) (*world, string, []*job) {
		w := newWorld(t, 1)
		addr := w.securedAddr(a.listener, p)
		wrong := a.settings(addr, settings{"retry_timeout": "1h"})
		return w, addr, []*job{w.job(wrong).start(), w.copyJob(nil, wrong).start()}
	}
	for name, a := range refused {
		t.Run(name, func(t *testing.T) {
			w, addr, jobs := start(t, a)
			_, err := a.store(t, addr, "models", "1h").ReadIndex(w.ctx())
			for _, err := range []error{err, jobs[0].wait(), jobs[1].wait()} {
				require.ErrorContains(t, err, a.want)
				require.NotContains(t, err.Error()+jobs[0].logged()+jobs[1].logged(), secretMark)
			}
		})
	}
	for name, a := range dropped {
		t.Run(name, func(t *testing.T) {
			_, _, jobs := start(t, a)
			for _, j := range jobs {
				eventually(t, "the job says "+a.want, func() bool {
					select {
					case <-j.Done():
						return strings.Contains(fmt.Sprint(j.Wait()), a.want)
					default:
						return strings.Contains(j.logged(), a.want)
					}
				})
			}
		})
	}
}

// The broker closes a connection whose token has expired, and refuses that token on a new one.
func tokensAreRenewedOnOpenConnections(t *testing.T) {
	w := newWorld(t, 1)
	const life = 20 * time.Second // half of which a login may take
	sasl, issued := identityProvider(t, apache.pki, life)
	secured := access{tls: apache.pki.trust(nil), sasl: sasl}.settings(apache.ListenerAddr(saslTLS), nil)
	j := w.copyJob(merged(settings{"stop_at_end": false}, secured), secured).start()
	w.sendRows(0, 1)
	w.awaitNoLag()
	before := issued.Load()
	time.Sleep(life) // the subject of the test
	w.sendRows(1, 2)
	w.awaitNoLag()
	j.drain()
	require.Equal(t, rows(0, 2), values(w.read("out")))
	require.Greater(t, issued.Load(), before)
}

func TestSecuritySettingsAreCheckedByThePlan(t *testing.T) {
	p := newPKI(t)
	key, err := os.ReadFile(p.path("client.key"))
	require.NoError(t, err)
	encrypted := p.write(t, "locked.key", "-----BEGIN ENCRYPTED PRIVATE KEY-----\n"+secretMark+"\n-----END ENCRYPTED PRIVATE KEY-----\n")
	bearer := func(more settings) settings { return merged(settings{"mechanism": "oauthbearer"}, more) }
	oidc := func(endpoint string) settings {
		return bearer(settings{"token_url": endpoint, "client_id": user, "client_secret": secretMark})
	}
	for _, a := range []access{
		{tls: settings{"ca_file": p.path("absent")}, want: "ca_file: open "},
		{tls: settings{"ca_file": p.path("client.key")}, want: "holds no certificate"},
		{tls: settings{"ca_file": p.write(t, "trust.jks", "\xfe\xed\xfe\xed"+secretMark)}, want: "is a Java key store"},
		{tls: settings{"ca_file": p.write(t, "trust.p12", "\x30\x82"+secretMark)}, want: "openssl pkcs12"},
		{tls: settings{"cert_file": p.path("client.crt")}, want: "holds no private key"},
		{tls: settings{"key_file": p.path("client.key")}, want: "key_file needs cert_file"},
		{tls: settings{"cert_file": p.path("client.crt"), "key_file": p.path("server.key")}, want: "are not a certificate and its key"},
		{tls: settings{"cert_file": p.path("client.crt"), "key_file": encrypted}, want: "openssl pkey"},
		{tls: settings{"cert_file": p.path("client.crt"), "key_file": string(key) + secretMark}, want: "not its content"},
		{tls: settings{"verify_hostname": false}, want: "needs ca_file"},
		{sasl: settings{"username": user, "password": password}, want: "mechanism is required"},
		{sasl: as("gssapi", password), want: "must be one of plain, scram-sha-256"},
		{sasl: as("plain", ""), want: "needs a password"},
		{sasl: settings{"mechanism": "plain", "password": password}, want: "needs a username"},
		{sasl: merged(as("plain", password), settings{"password_file": encrypted}), want: "not both"},
		{sasl: merged(as("plain", ""), settings{"password_file": p.write(t, "empty", "\n")}), want: "is empty"},
		{sasl: merged(as("plain", password), settings{"token": secretMark}), want: "token is for mechanism oauthbearer"},
		{sasl: as("oauthbearer", password), want: "username is not for mechanism oauthbearer"},
		{sasl: bearer(nil), want: "needs token, token_file or token_url"},
		{sasl: bearer(settings{"client_secret": secretMark}), want: "client_secret needs token_url"},
		{sasl: bearer(settings{"token_url": "https://idp.test"}), want: "needs client_id"},
		{sasl: bearer(settings{"token": secretMark, "extensions": settings{"a=b": "c"}}), want: "letters only"},
		{sasl: merged(oidc("https://idp.test"), settings{"token": secretMark}), want: "exclude each other"},
		{sasl: oidc("http://idp.test"), want: "must start with https://"},
		{sasl: oidc("https://ann:" + secretMark + "@idp.test"), want: "cannot hold credentials"},
		{sasl: oidc("idp.test/token"), want: "must be a URL"},
	} {
		_, err := planOnly(t, nil, a.settings("localhost", nil))
		if assert.ErrorContains(t, err, a.want) {
			assert.NotContains(t, err.Error(), secretMark)
		}
	}

	plan, err := planOnly(t,
		access{tls: settings{}, sasl: as("plain", password)}.settings("SASL_SSL://a:1", nil),
		access{tls: settings{}, sasl: oidc("https://idp.test")}.settings("a:1", nil))
	require.NoError(t, err)
	require.Contains(t, plan, "password: (hidden)")
	require.NotContains(t, plan, secretMark)
}

func TestSecurityInAStoreURL(t *testing.T) {
	variable := "WINDROW_TEST_" + rand.Text()
	t.Setenv(variable, password)
	const login = "sasl.mechanism=SCRAM-SHA-512&sasl.username=ann@example.org&"
	for query, want := range map[string]string{
		"tls.enabled=true&" + login + "sasl.password_env=" + variable:                       "",
		"sasl.mechanism=oauthbearer&sasl.extensions.pool=a&sasl.token_env=" + variable:      "",
		login + "sasl.password=" + secretMark:                                               "use sasl.password_file=PATH or sasl.password_env=VARIABLE",
		login + "sasl.password_env=" + secretMark:                                           "the name of an environment variable",
		login + "sasl.password_file=" + url.QueryEscape(filepath.Join(t.TempDir(), "none")): "password_file: open",
		"sasl.username=ann":   "mechanism is required",
		"sasl.mechanism=krb5": "must be one of",
		"tls.cafile=x":        `did you mean "ca_file"?`,
		"tls.enabled=maybe":   "must be true or false",
	} {
		if _, err := kafka.NewStore("kafka://localhost/models?" + query); want == "" {
			assert.NoError(t, err)
		} else if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), secretMark)
		}
	}
}
