package login

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/windrowml/windrow/connectors/internal/secure"
)

const (
	providerTimeout = 10 * time.Second
	// assumedLife is for a token that comes with no expires_in.
	assumedLife = 2 * time.Minute
	// renewalPause spaces out the requests to a provider that is failing.
	renewalPause = time.Second
)

// errorCode admits the codes of RFC 6749 and their like. The rest of an answer may echo the secret.
var errorCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access|server|temporarily)_[a-z_]{1,24}$`)

// provider gets tokens by the client credentials grant. It asks for a new one halfway through the life of the last,
// and keeps to the last for as long as that fails.
type provider struct {
	request clientcredentials.Config
	secret  secure.Secret
	client  *http.Client
	now     func() time.Time

	mu              sync.Mutex
	current         string
	failure         error
	renew, expiring time.Time
}

type refusal struct{ error }

// Refused reports whether err is about the identity provider, and waiting will not change it.
func Refused(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return refused
}

func planProvider(settings secure.Settings) (*provider, error) {
	p := &provider{now: time.Now, request: clientcredentials.Config{
		TokenURL: settings.String("token_url"), ClientID: settings.String("client_id"), Scopes: strings.Fields(settings.String("scope")),
	}}
	if audience := settings.String("audience"); audience != "" {
		p.request.EndpointParams = url.Values{"audience": {audience}}
	}
	roots, err := secure.PlanRoots(settings, "token_ca_file")
	if err != nil {
		return nil, err
	}
	p.client = &http.Client{
		Timeout: providerTimeout,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots},
		},
		// A redirect would carry the secret somewhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if err := checkTokenURL(p.request.TokenURL); err != nil {
		return nil, settings.Errorf("token_url", "token_url %w", err)
	}
	if p.secret, err = secure.PlanSecret(settings, "client_secret"); err == nil && (p.secret == nil || p.request.ClientID == "") {
		err = settings.Errorf("token_url", "token_url needs client_id, and client_secret or client_secret_file")
	}
	return p, err
}

func checkTokenURL(text string) error {
	endpoint, err := url.Parse(text)
	switch {
	case err != nil || endpoint.Hostname() == "":
		return errors.New("must be a URL such as https://HOST/oauth2/token")
	case endpoint.User != nil || endpoint.Query().Has("client_secret"):
		return errors.New("gets printed, so it cannot hold credentials; use client_id and client_secret")
	case endpoint.Scheme == "https":
		return nil
	case endpoint.Scheme == "http" && (endpoint.Hostname() == "localhost" || net.ParseIP(endpoint.Hostname()).IsLoopback()):
		return nil
	}
	return errors.New("must start with https://, as the client secret is sent to it")
}

func (p *provider) token(ctx context.Context) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if asked := p.now(); !asked.Before(p.renew) {
		token, err := p.fetch(ctx)
		if err != nil && ctx.Err() != nil {
			return "", err // says nothing of the provider, which other clients share
		}
		if p.failure, p.renew = err, p.now().Add(renewalPause); err == nil {
			life := assumedLife
			if !token.Expiry.IsZero() {
				life = time.Until(token.Expiry)
			}
			p.current, p.renew, p.expiring = token.AccessToken, asked.Add(life/2), asked.Add(life)
		}
	}
	if p.failure != nil && !p.now().Before(p.expiring) {
		return "", p.failure
	}
	return p.current, nil
}

func (p *provider) fetch(ctx context.Context) (token *oauth2.Token, err error) {
	request := p.request
	if request.ClientSecret, err = p.secret(); err != nil {
		return nil, err
	}
	if token, err = request.Token(context.WithValue(ctx, oauth2.HTTPClient, p.client)); err == nil {
		return token, nil
	}
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, describeAnswer(answer)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, refusal{fmt.Errorf("cannot trust token_url: %w; check sasl.token_ca_file", err)}
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot get a token: %w", err)
	}
	return nil, errors.New("the answer of token_url holds no access_token; it must be the provider's token endpoint")
}

func describeAnswer(answer *oauth2.RetrieveError) error {
	status := answer.Response.StatusCode
	said := strings.TrimSpace(fmt.Sprintf("token_url answered %d %s", status, errorCode.FindString(answer.ErrorCode)))
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return errors.New(said)
	}
	return refusal{errors.New(said + "; check sasl.token_url, client_id, client_secret and scope")}
}
