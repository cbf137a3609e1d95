package kafka

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/pipeline"
)

const (
	defaultPort = "9092"
	// retryPause is the longest pause between two tries of anything.
	retryPause = 250 * time.Millisecond
)

var (
	topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	hostName  = regexp.MustCompile(`^[\w.:%-]+$`)
)

// connection holds the settings that source and sink share.
type connection struct {
	brokers      []string
	security     security
	retryTimeout time.Duration
	log          *slog.Logger
}

func brokersField() pipeline.Field {
	return pipeline.Field{
		Name: "brokers", Type: pipeline.TypeStrings, Required: true,
		Doc: "Brokers to start from, as `HOST:PORT`. One entry may hold several, separated by commas.",
	}
}

func retryTimeoutField() pipeline.Field {
	return pipeline.Field{
		Name: "retry_timeout", Type: pipeline.TypeDuration, Default: "30s", Min: "1s",
		Doc: "How long to keep trying when the cluster cannot be reached, before the job fails.",
	}
}

func planConnection(cfg *pipeline.Config) (connection, error) {
	conn := connection{retryTimeout: cfg.Duration("retry_timeout"), log: cfg.Env().Logger}
	var err error
	if conn.security, err = securityOfNode(cfg); err != nil {
		return conn, err
	}
	if err := conn.setBrokers(cfg.Strings("brokers")); err != nil {
		return conn, cfg.Errorf("brokers", "%v", err)
	}
	return conn, nil
}

func (c *connection) setBrokers(entries []string) error {
	for _, entry := range splitList(entries) {
		address, err := c.parseBroker(entry)
		if err != nil {
			// The entry is not quoted, as a URL may hold a password.
			return fmt.Errorf("broker %d: %w", len(c.brokers)+1, err)
		}
		c.brokers = append(c.brokers, address)
	}
	if len(c.brokers) == 0 {
		return errors.New("no broker is given")
	}
	return nil
}

// splitList lets one environment variable hold a whole list.
func splitList(entries []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(entries, " "), ",", " "))
}

func (c *connection) parseBroker(entry string) (string, error) {
	if scheme, rest, found := strings.Cut(entry, "://"); found {
		if err := c.security.checkScheme(strings.ToUpper(scheme)); err != nil {
			return "", err
		}
		entry = rest
	}
	host, port, err := net.SplitHostPort(entry)
	if err != nil && !strings.Contains(entry, ":") {
		host, port, err = entry, defaultPort, nil
	}
	if err != nil || !hostName.MatchString(host) {
		return "", errors.New("want HOST:PORT, such as localhost:9092")
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", errors.New("the port must be a number from 1 to 65535")
	}
	return net.JoinHostPort(host, port), nil
}

func checkTopic(cfg *pipeline.Config, setting, topic string) error {
	if err := checkTopicName(topic); err != nil {
		return cfg.Errorf(setting, "%v", err)
	}
	return nil
}

func checkTopicName(topic string) error {
	if !topicName.MatchString(topic) || topic == "." || topic == ".." {
		return fmt.Errorf("%q is not a topic name: use 1 to 249 letters, digits, dots, underscores and hyphens", topic)
	}
	return nil
}

func (c connection) String() string { return strings.Join(c.brokers, ",") }

// newClient dials nothing until the client is used.
func (c connection) newClient(opts ...kgo.Opt) (*kgo.Client, error) {
	common := []kgo.Opt{
		kgo.SeedBrokers(c.brokers...),
		kgo.ClientID(thisProcess().clientID()),
		kgo.DisableClientMetrics(),
		kgo.Dialer(c.dial),
		// The default of five seconds would be the cost of every change of leader.
		kgo.MetadataMinAge(retryPause),
		// A connection that is cut at its first request looks like a missing login, on which the client would give up.
		kgo.AlwaysRetryEOF(),
	}
	client, err := kgo.NewClient(slices.Concat(common, c.security.options(), opts)...)
	if err != nil {
		return nil, fmt.Errorf("kafka at %s: %w", c, err)
	}
	return client, nil
}
