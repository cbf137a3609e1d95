// Package login turns the sasl settings of a Kafka connection into a mechanism for the client.
//
// Secrets are looked up at each login, so a rotated file or a renewed token takes effect on the next connection, and
// when a broker asks an open one to log in again.
package login

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/windrowml/windrow/connectors/internal/secure"
	"github.com/windrowml/windrow/pipeline"
)

const (
	none        = "none"
	plainText   = "plain"
	scram256    = "scram-sha-256"
	scram512    = "scram-sha-512"
	oauthBearer = "oauthbearer"
)

var (
	passwordSettings = []string{"username", "password", "password_file"}
	tokenSettings    = []string{"token", "token_file"}
	oidcSettings     = []string{"token_url", "client_id", "client_secret", "client_secret_file", "scope", "audience", "token_ca_file"}

	// RFC 7628 allows only letters. Kafka itself accepts no more.
	extensionName = regexp.MustCompile(`^[A-Za-z]+$`)
)

// Field declares the object that [Plan] reads.
func Field() pipeline.Field {
	const text, file = pipeline.TypeString, pipeline.TypeInputFile
	return pipeline.Field{Name: "sasl", Type: pipeline.TypeObject, Doc: "How to log in to the brokers.", Fields: []pipeline.Field{
		{Name: "mechanism", Type: text, Required: true, Choices: []string{plainText, scram256, scram512, oauthBearer, none},
			Doc: "`none` ignores the other settings here, so that a variable can switch SASL off."},
		{Name: "username", Type: text, Doc: "For PLAIN and SCRAM."},
		{Name: "password", Type: text, Secret: true, Doc: "For PLAIN and SCRAM."},
		{Name: "password_file", Type: file, Doc: "A file that holds the password. It is read at each login."},
		{Name: "token", Type: text, Secret: true, Doc: "For OAUTHBEARER: a fixed token."},
		{Name: "token_file", Type: file, Doc: "For OAUTHBEARER: a file that holds the token. It is read at each login."},
		{Name: "token_url", Type: text, Doc: "For OAUTHBEARER: the OIDC endpoint that issues tokens for client credentials."},
		{Name: "client_id", Type: text, Doc: "For `token_url`."},
		{Name: "client_secret", Type: text, Secret: true, Doc: "For `token_url`."},
		{Name: "client_secret_file", Type: file, Doc: "A file that holds the client secret. It is read for each token."},
		{Name: "scope", Type: text, Doc: "For `token_url`: the scopes to ask for, separated by spaces."},
		{Name: "audience", Type: text, Doc: "For `token_url`, if the provider wants one."},
		{Name: "token_ca_file", Type: file, Doc: "PEM certificates to trust for `token_url`, in place of the system's."},
		{Name: "extensions", Type: pipeline.TypeStringMap, Doc: "For OAUTHBEARER: what the broker wants beside the token, such as `logicalCluster`."},
	}}
}

// Plan checks the settings and dials nothing. It returns nil if SASL is switched off.
func Plan(settings secure.Settings) (sasl.Mechanism, error) {
	switch mechanism := settings.String("mechanism"); mechanism {
	case none:
		return nil, nil
	case oauthBearer:
		return planBearer(settings)
	case "":
		return nil, settings.Errorf("mechanism", "mechanism is required")
	default:
		return planPassword(settings, mechanism)
	}
}

// SendsSecret reports whether the mechanism lets whoever reads the connection log in too.
func SendsSecret(mechanism sasl.Mechanism) bool { return !strings.HasPrefix(mechanism.Name(), "SCRAM") }

func refuseAny(settings secure.Settings, names []string, why string) error {
	for _, name := range names {
		if settings.String(name) != "" {
			return settings.Errorf(name, "%s %s", name, why)
		}
	}
	return nil
}

func planPassword(settings secure.Settings, mechanism string) (sasl.Mechanism, error) {
	if err := refuseAny(settings, slices.Concat(tokenSettings, oidcSettings), "is for mechanism oauthbearer"); err != nil {
		return nil, err
	}
	user := settings.String("username")
	password, err := secure.PlanSecret(settings, "password")
	switch extensions, _ := settings.StringMap("extensions"); {
	case err != nil:
		return nil, err
	case len(extensions) > 0:
		return nil, settings.Errorf("extensions", "extensions are for mechanism oauthbearer")
	case user == "":
		return nil, settings.Errorf("username", "mechanism %s needs a username", mechanism)
	case password == nil:
		return nil, settings.Errorf("password", "mechanism %s needs a password or password_file", mechanism)
	}
	if mechanism == plainText {
		return plain.Plain(func(context.Context) (plain.Auth, error) {
			pass, err := password()
			return plain.Auth{User: user, Pass: pass}, err
		}), nil
	}
	credentials := func(context.Context) (scram.Auth, error) {
		pass, err := password()
		return scram.Auth{User: user, Pass: pass}, err
	}
	if mechanism == scram256 {
		return scram.Sha256(credentials), nil
	}
	return scram.Sha512(credentials), nil
}

func planBearer(settings secure.Settings) (sasl.Mechanism, error) {
	if err := refuseAny(settings, passwordSettings, "is not for mechanism oauthbearer, which takes token, token_file or token_url"); err != nil {
		return nil, err
	}
	extensions := map[string]string{}
	names, values := settings.StringMap("extensions")
	for i, name := range names {
		if !extensionName.MatchString(name) || name == "auth" {
			return nil, settings.Errorf("extensions", "the name of extension %d must be letters only, and not auth", i+1)
		}
		extensions[name] = values[i]
	}
	token, err := planToken(settings)
	if err != nil {
		return nil, err
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		bearer, err := token(ctx)
		return oauth.Auth{Token: strings.TrimPrefix(strings.TrimSpace(bearer), "Bearer "), Extensions: extensions}, err
	}), nil
}

func planToken(settings secure.Settings) (func(context.Context) (string, error), error) {
	if settings.String("token_url") != "" {
		provider, err := planProvider(settings)
		return provider.token, errors.Join(refuseAny(settings, tokenSettings, "and token_url exclude each other"), err)
	}
	if err := refuseAny(settings, oidcSettings, "needs token_url"); err != nil {
		return nil, err
	}
	token, err := secure.PlanSecret(settings, "token")
	if err == nil && token == nil {
		err = settings.Errorf("mechanism", "mechanism oauthbearer needs token, token_file or token_url")
	}
	return func(context.Context) (string, error) { return token() }, err
}
