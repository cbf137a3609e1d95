package kafka

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/windrowml/windrow/connectors/internal/secure"
	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/pipeline"
)

// textKey is the key_format of keys that are plain bytes.
const textKey = "text"

func registryField() pipeline.Field {
	return pipeline.Field{
		Name: "registry", Type: pipeline.TypeObject,
		Doc: "The [Schema Registry](registry.md), for the formats `avro`, `protobuf` and `json_schema`.",
		Fields: []pipeline.Field{
			{Name: "url", Type: pipeline.TypeStrings, Required: true, Doc: "Its address. Several are tried in turn."},
			{Name: "username", Type: pipeline.TypeString, Doc: "For basic authentication. In Confluent Cloud, the API key."},
			{Name: "password", Type: pipeline.TypeString, Secret: true, Doc: "Goes with `username`."},
			{Name: "password_file", Type: pipeline.TypeInputFile, Doc: "Holds the password. It is read again for each request."},
			{Name: "token", Type: pipeline.TypeString, Secret: true, Doc: "A bearer token."},
			{Name: "token_file", Type: pipeline.TypeInputFile, Doc: "Holds the bearer token. It is read again for each request."},
			{Name: "headers", Type: pipeline.TypeStringMap, Secret: true, Doc: "Further HTTP headers, such as `target-sr-cluster`."},
			secure.TLSField("Certificates for an `https` address, if the system's will not do or the registry wants the client's."),
		},
	}
}

func keyFormatField(doc string) pipeline.Field {
	return pipeline.Field{Name: "key_format", Type: pipeline.TypeString, Default: textKey, Choices: append([]string{textKey}, registry.Formats()...), Doc: doc}
}

// registryFormat returns "" if the setting names a format that needs no registry.
func registryFormat(cfg *pipeline.Config, setting string) registry.Format {
	if slices.Contains(registry.Formats(), cfg.String(setting)) {
		return registry.Format(cfg.String(setting))
	}
	return ""
}

// refuseUnless reports the settings that are given but would have no effect.
func refuseUnless(cfg *pipeline.Config, applies bool, formatSetting string, settings ...string) (err error) {
	for _, name := range settings {
		if !applies && cfg.IsSet(name) {
			err = errors.Join(err, cfg.Errorf(name, "%s needs %s: avro, protobuf or json_schema", name, formatSetting))
		}
	}
	return err
}

// planRegistry returns nil if neither keys nor values need one.
func planRegistry(cfg *pipeline.Config) (*api.Client, error) {
	format := cmp.Or(registryFormat(cfg, "format"), registryFormat(cfg, "key_format"))
	switch {
	case format == "":
		return nil, refuseUnless(cfg, false, "format or key_format", "registry")
	case !cfg.IsSet("registry"):
		return nil, cfg.Errorf("format", "%s needs the address of a schema registry, as in registry: {url: \"http://localhost:8081\"}", format)
	}
	return planRegistryClient(cfg)
}

func planRegistryClient(cfg *pipeline.Config) (*api.Client, error) {
	settings := cfg.Object("registry")
	var tlsSettings secure.Settings
	if settings.IsSet("tls") {
		tlsSettings = settings.Object("tls")
	}
	config, err := registryConfig(splitList(settings.Strings("url")), settings, tlsSettings)
	config.RetryTimeout, config.Log = cfg.Duration("retry_timeout"), cfg.Env().Logger
	hasSecret := slices.ContainsFunc([]string{"username", "token", "token_file"}, func(name string) bool { return settings.String(name) != "" })
	if err == nil && hasSecret && slices.ContainsFunc(config.URLs, isPlainHTTP) {
		config.Log.Warn("without https, the registry's password or token crosses the network in clear text")
	}
	return api.NewClient(config), err
}

func isPlainHTTP(address string) bool { return strings.HasPrefix(address, "http:") }

// registryConfig takes nil for TLS settings that are not given.
func registryConfig(addresses []string, settings, tlsSettings secure.Settings) (config api.Config, err error) {
	if len(addresses) == 0 {
		addresses = []string{""}
	}
	for _, text := range addresses {
		address, err := api.ParseURL(text)
		if err != nil {
			return config, settings.Errorf("url", "%w", err)
		}
		config.URLs = append(config.URLs, address)
	}
	if tlsSettings != nil {
		if config.TLS, err = secure.PlanTLS(tlsSettings); err != nil {
			return config, err
		}
		if config.TLS != nil && slices.ContainsFunc(config.URLs, isPlainHTTP) {
			return config, settings.Errorf("url", "tls is set, so the URL must start with https://")
		}
	}
	config.Advise = func(err error) string {
		if isTLSAlert(err) && strings.Contains(err.Error(), "certificate") {
			return "registry.tls.cert_file must be a current certificate that the registry trusts"
		}
		return strings.ReplaceAll(secure.AdviseOnCertificate(err), "tls.", "registry.tls.")
	}
	config.Authorize, err = planAuthorization(settings)
	return config, err
}

var headerName = regexp.MustCompile(`^[\w.-]+$`)

func planAuthorization(settings secure.Settings) (func(http.Header) error, error) {
	username := settings.String("username")
	password, passwordErr := secure.PlanSecret(settings, "password")
	token, tokenErr := secure.PlanSecret(settings, "token")
	switch err := errors.Join(passwordErr, tokenErr); {
	case err != nil:
		return nil, err
	case (username == "") != (password == nil):
		return nil, settings.Errorf("username", "give username and password together")
	case password != nil && token != nil:
		return nil, settings.Errorf("username", "give a username or a token, not both")
	}
	names, values := settings.StringMap("headers")
	for i, name := range names {
		if !headerName.MatchString(name) || strings.ContainsAny(values[i], "\r\n\x00") {
			return nil, settings.Errorf("headers", "header %d has a character that HTTP does not allow", i+1)
		}
	}
	return func(header http.Header) (err error) {
		for i, name := range names {
			header.Set(name, values[i])
		}
		var secret string
		if password != nil {
			secret, err = password()
			header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(username+":"+secret)))
		} else if token != nil {
			secret, err = token()
			header.Set("Authorization", "Bearer "+secret)
		}
		return err
	}, nil
}
