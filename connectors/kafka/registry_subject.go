package kafka

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/connectors/internal/secure"
	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/internal/registry/api"
)

// SubjectColumns returns the columns that hold the newest schema of a subject in a Schema Registry. For Protobuf,
// message names one, and "" means the first. The URL's query may hold a node's registry settings, as in
// ?registry.username=KEY&registry.password_env=VARIABLE&tls.ca_file=PATH.
func SubjectColumns(ctx context.Context, registryURL, subject, message string) (*arrow.Schema, error) {
	address, rawQuery, _ := strings.Cut(registryURL, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, errors.New("the registry's URL has a malformed query")
	}
	query.Set("registry.url", address)
	settings, err := secure.TakeFromQuery(query, registryField())
	tlsSettings, tlsErr := secure.TakeFromQuery(query, tlsField())
	if err := errors.Join(err, tlsErr); err != nil {
		return nil, err
	} else if len(query) > 0 {
		return nil, errors.New("the settings in a registry's URL start with registry. or tls., as in ?registry.username=NAME")
	}
	config, err := registryConfig(splitList([]string{address}), settings, tlsSettings)
	if err != nil {
		return nil, err
	}
	config.RetryTimeout = time.Second
	client := api.NewClient(config)
	defer client.Close()
	schema, _, err := registry.Latest(ctx, client, subject, message)
	if err != nil {
		return nil, err
	}
	columns, err := schema.Columns()
	if err != nil {
		return nil, fmt.Errorf("subject %q: %w", subject, err)
	}
	return columns, nil
}
