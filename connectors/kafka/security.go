package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/windrowml/windrow/connectors/internal/secure"
	"github.com/windrowml/windrow/connectors/kafka/internal/login"
	"github.com/windrowml/windrow/pipeline"
)

// security is how a connection is encrypted and logs in.
type security struct {
	tls  *tls.Config
	sasl sasl.Mechanism
	// proven is set once a request has succeeded. A broker that hangs up after that does so for other reasons.
	proven *atomic.Bool
}

func tlsField() pipeline.Field {
	return secure.TLSField("Encrypts connections to the brokers. `tls: {}` trusts the system's certificates.")
}

func saslField() pipeline.Field { return login.Field() }

// planSecurity takes nil for an object that is not given.
func planSecurity(tlsSettings, saslSettings secure.Settings) (s security, err error) {
	s.proven = new(atomic.Bool)
	var tlsErr, saslErr error
	if tlsSettings != nil {
		s.tls, tlsErr = secure.PlanTLS(tlsSettings)
	}
	if saslSettings != nil {
		s.sasl, saslErr = login.Plan(saslSettings)
	}
	return s, errors.Join(tlsErr, saslErr)
}

func securityOfNode(cfg *pipeline.Config) (security, error) {
	object := func(name string) secure.Settings {
		if !cfg.IsSet(name) {
			return nil
		}
		return cfg.Object(name)
	}
	s, err := planSecurity(object("tls"), object("sasl"))
	if err == nil && s.tls == nil && s.sasl != nil && login.SendsSecret(s.sasl) {
		cfg.Env().Logger.Warn("without tls, the password or token crosses the network in clear text", "mechanism", s.sasl.Name())
	}
	return s, err
}

// securityOfQuery removes from the query what it reads.
func securityOfQuery(query url.Values) (security, error) {
	tlsSettings, tlsErr := secure.TakeFromQuery(query, tlsField())
	saslSettings, saslErr := secure.TakeFromQuery(query, saslField())
	if err := errors.Join(tlsErr, saslErr); err != nil {
		return security{}, err
	}
	return planSecurity(tlsSettings, saslSettings)
}

// protocol returns Kafka's name for the security, with which a broker's address may start.
func (s security) protocol() string {
	switch {
	case s.sasl == nil && s.tls == nil:
		return "PLAINTEXT"
	case s.sasl == nil:
		return "SSL"
	case s.tls == nil:
		return "SASL_PLAINTEXT"
	}
	return "SASL_SSL"
}

func (s security) checkScheme(scheme string) error {
	needs, known := map[string]string{
		"PLAINTEXT": "neither tls nor sasl", "SSL": "tls and no sasl", "SASL_PLAINTEXT": "sasl and no tls", "SASL_SSL": "tls and sasl",
	}[scheme]
	switch {
	case !known:
		return errors.New("want HOST:PORT with no scheme")
	case scheme != s.protocol():
		return fmt.Errorf("%s:// goes with %s in the settings", scheme, needs)
	}
	return nil
}

func (s security) options() []kgo.Opt {
	if s.sasl == nil {
		return nil
	}
	return []kgo.Opt{kgo.SASL(s.sasl)}
}

// advise adds the likely remedy to an error that security settings may have caused.
func (s security) advise(err error) error {
	if advice := s.advice(err); advice != "" {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}

func (s security) advice(err error) string {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed) && s.sasl != nil && s.sasl.Name() == "OAUTHBEARER":
		return "check the token's expiry, audience and issuer, and sasl.extensions"
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return "check sasl.username and the password"
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return "set sasl.mechanism to one that this listener has"
	case errors.Is(err, kerr.IllegalSaslState):
		return "this listener has no SASL: remove sasl, or dial another port"
	case isTLSAlert(err):
		return "if the broker wants mutual TLS, tls.cert_file must be a current certificate that it trusts"
	case s.tls == nil && strings.Contains(err.Error(), "tls alert"): // the client has no type for it
		return "add tls: {} to the settings"
	case hungUp(err) && s.proven.Load():
		return ""
	case hungUp(err) && s.tls != nil:
		return "check that the listener's protocol is " + s.protocol() + ", as the tls and sasl settings make it, and whether it wants a tls.cert_file"
	case hungUp(err) || notTLS:
		return "check that the listener's protocol is " + s.protocol() + ", as the tls and sasl settings make it"
	}
	return secure.AdviseOnCertificate(err)
}

func isTLSAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

// untrusted reports whether one side has refused the other's identity, which waiting will not change.
func untrusted(err error) bool {
	return login.Refused(err) || secure.AdviseOnCertificate(err) != "" || isTLSAlert(err) && strings.Contains(err.Error(), "certificate")
}
