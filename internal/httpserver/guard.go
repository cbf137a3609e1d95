package httpserver

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
)

// TokenVariable is the environment variable that holds the token. No flag does, as other users can read those.
const TokenVariable = "WINDROW_TOKEN"

const maxTokenBytes = 4096

// ReadToken returns the token in a file, or if file is empty the one in the environment, or else "".
// A token that is given but blank is an error: a secret that failed to arrive must not open the server.
func ReadToken(file string) (string, error) {
	token, given := os.LookupEnv(TokenVariable)
	from := TokenVariable
	if file != "" {
		f, err := os.Open(file)
		if err != nil {
			return "", fmt.Errorf("cannot read the token: %w", err)
		}
		defer f.Close()
		content, err := io.ReadAll(io.LimitReader(f, maxTokenBytes+1))
		if err != nil {
			return "", fmt.Errorf("cannot read the token: %w", err)
		}
		token, given, from = string(content), true, file
	}
	if len(token) > maxTokenBytes {
		return "", fmt.Errorf("the token in %s is over %d bytes long", from, maxTokenBytes)
	}
	token = strings.TrimSpace(strings.TrimPrefix(token, "\ufeff"))
	if given && token == "" {
		return "", fmt.Errorf("the token in %s is empty", from)
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("the token in %s must be one line of printable ASCII, with no spaces", from)
	}
	return token, nil
}

// guard decides who may use the guarded routes.
type guard struct {
	// digest is the token's, or nil. Digests are compared, so that timing does not tell even the token's length.
	digest []byte
	// host is the name that the server was told to listen on.
	host  string
	local bool
}

func newGuard(token, host string, local bool) guard {
	g := guard{host: host, local: local}
	if token != "" {
		digest := sha256.Sum256([]byte(token))
		g.digest = digest[:]
	}
	return g
}

func (g guard) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case g.digest != nil && !g.bears(r.Header.Get("Authorization")):
			w.Header().Set("WWW-Authenticate", `Bearer realm="windrow"`)
			Error(w, http.StatusUnauthorized, "this needs the header Authorization: Bearer TOKEN, with the server's token")
		case g.digest == nil && g.local && !g.knows(hostOf(r.Host)):
			Error(w, http.StatusForbidden, "with no token, a server on loopback answers only to localhost or an IP address; set "+TokenVariable+" to use another name")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (g guard) bears(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	digest := sha256.Sum256([]byte(strings.TrimLeft(token, " ")))
	return subtle.ConstantTimeCompare(digest[:], g.digest) == 1 && strings.EqualFold(scheme, "Bearer")
}

// knows reports whether a host is one that no stranger's name server answers for. Browsers always send one.
func (g guard) knows(host string) bool {
	if host == g.host || host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

func hostOf(address string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: address}).Hostname(), "."))
}
