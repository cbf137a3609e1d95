package kafka_test

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"hash"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/internal/realkafka"
)

// The secured listeners. The embedded broker has no OAUTHBEARER.
const (
	tlsOnly   = "TLS"
	mutualTLS = "MUTUAL"
	saslTLS   = "LOGIN" // with every mechanism
	saslOnly  = "CLEAR" // with PLAIN alone
	unsecured = "PLAINTEXT"

	user = "ann"
	// Every secret has this in it, which no message may.
	secretMark = "s3cret"
	password   = secretMark + " é=,&"
)

func securedListeners(p pki) realkafka.Config {
	const module = "org.apache.kafka.common.security."
	// server.properties is not UTF-8.
	plain := module + `plain.PlainLoginModule required user_ann="` + secretMark + ` \u00e9=,&";`
	return realkafka.Config{
		Listeners: []realkafka.Listener{
			{Name: tlsOnly, Protocol: "SSL"}, {Name: mutualTLS, Protocol: "SSL"},
			{Name: saslTLS, Protocol: "SASL_SSL"}, {Name: saslOnly, Protocol: "SASL_PLAINTEXT"},
		},
		Settings: []string{
			"ssl.keystore.type=PEM", "ssl.keystore.location=" + p.path("server.pem"),
			"ssl.truststore.type=PEM", "ssl.truststore.location=" + p.path("ca.crt"),
			"listener.name.mutual.ssl.client.auth=required",
			"listener.name.clear.sasl.enabled.mechanisms=PLAIN",
			"listener.name.clear.plain.sasl.jaas.config=" + plain,
			"listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
			"listener.name.login.plain.sasl.jaas.config=" + plain,
			"listener.name.login.scram-sha-256.sasl.jaas.config=" + module + "scram.ScramLoginModule required;",
			"listener.name.login.scram-sha-512.sasl.jaas.config=" + module + "scram.ScramLoginModule required;",
			// This validator checks a token's claims, but wants no signature.
			"listener.name.login.oauthbearer.sasl.jaas.config=" + module + `oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
			"connections.max.reauth.ms=3600000", // and sooner, when a token expires
		},
	}
}

func addSCRAMUser(t *testing.T, addr string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(addr))
	require.NoError(t, err)
	defer client.Close()
	const iterations = 4096
	salt := []byte("salt")
	for i, digest := range []func() hash.Hash{sha256.New, sha512.New} {
		salted, err := pbkdf2.Key(digest, password, salt, iterations, digest().Size())
		require.NoError(t, err)
		req := kmsg.NewPtrAlterUserSCRAMCredentialsRequest()
		req.Upsertions = []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{
			{Name: user, Mechanism: int8(i + 1), Iterations: iterations, Salt: salt, SaltedPassword: salted},
		}
		resp, err := req.RequestWith(t.Context(), client)
		require.NoError(t, err)
		require.Zero(t, resp.Results[0].ErrorCode)
	}
	// The broker applies metadata in order, so it has the user once it has this topic.
	require.NoError(t, remote{client}.CreateTopic("after-the-user", 1, nil))
}

// securedAddr returns the address of a listener behind which the world's topic "out" exists.
func (w *world) securedAddr(listener string, p pki) string {
	if onApache(w.t) {
		return apache.ListenerAddr(listener)
	}
	opts := []kfake.Opt{kfake.SeedTopics(1, "out")}
	// An option of kfake's own would lose to the listener that startWorld sets.
	encrypted := func(clients tls.ClientAuthType) kfake.Opt {
		return kfake.ListenFn(func(string, string) (net.Listener, error) {
			return tls.Listen("tcp", "127.0.0.1:0", p.serverConfig(w.t, clients))
		})
	}
	switch listener {
	case tlsOnly, saslTLS:
		opts = append(opts, encrypted(tls.NoClientCert))
	case mutualTLS:
		opts = append(opts, encrypted(tls.RequireAndVerifyClientCert))
	}
	if listener == saslTLS || listener == saslOnly {
		opts = append(opts, kfake.EnableSASL(), kfake.Superuser("PLAIN", user, password),
			kfake.Superuser("SCRAM-SHA-256", user, password), kfake.Superuser("SCRAM-SHA-512", user, password))
	}
	return startWorld(w.t, "127.0.0.1:0", opts...).addr
}

func pkiOf(t *testing.T) pki {
	if onApache(t) {
		return apache.pki
	}
	return newPKI(t)
}

func unsignedToken(life time.Duration) string {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	claims := fmt.Sprintf(`{"sub":%q,"exp":%.3f}`, user, float64(time.Now().Add(life).UnixMilli())/1000)
	return encode(`{"alg":"none"}`) + "." + encode(claims) + "."
}

// identityProvider issues tokens over TLS, and counts them.
func identityProvider(t *testing.T, p pki, life time.Duration) (sasl settings, issued *atomic.Int32) {
	issued = new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != user || secret != secretMark || r.FormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":"%s%s is wrong"}`, secret, r.FormValue("client_secret"))
			return
		}
		issued.Add(1)
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":%d}`, unsignedToken(life), int(life.Seconds()))
	}))
	server.TLS = p.serverConfig(t, tls.NoClientCert)
	server.StartTLS()
	t.Cleanup(server.Close)
	return settings{"mechanism": "oauthbearer", "token_url": server.URL, "token_ca_file": p.path("ca.crt"), "client_id": user, "client_secret": secretMark}, issued
}
