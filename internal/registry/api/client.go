package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	longestRequest           = 10 * time.Second
)

// Config says how to reach a registry.
type Config struct {
	// URLs are tried in turn. They come from [ParseURL].
	URLs []string
	TLS  *tls.Config
	// Authorize, if set, adds the headers of each request.
	Authorize func(http.Header) error
	// Advise, if set, returns the remedy for an error that waiting will not change, and "" for any other.
	Advise func(error) string
	// RetryTimeout is how long one call keeps trying.
	RetryTimeout time.Duration
	Log          *slog.Logger
}

// ParseURL checks a registry's address. Its errors do not quote it, as it may hold a password.
func ParseURL(text string) (string, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "":
		return "", errors.New("want a URL such as http://localhost:8081 or https://registry.example.com")
	case u.User != nil:
		return "", errors.New("a URL gets printed, so it cannot hold a password; use username and password")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// Client is safe for concurrent use.
type Client struct {
	config    Config
	http      *http.Client
	current   atomic.Int64 // counts the changes of URL
	impatient chan struct{}
	once      sync.Once
}

// NewClient dials nothing.
func NewClient(config Config) *Client {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	return &Client{config: config, impatient: make(chan struct{}), http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.TLS, IdleConnTimeout: 30 * time.Second},
		// Half the time, so that one dead connection does not use up all of it.
		Timeout: min(max(config.RetryTimeout/2, 5*time.Second), longestRequest),
		// Credentials go to the configured addresses alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// StopRetrying makes every call, now and later, give up once each URL has been tried.
func (c *Client) StopRetrying() { c.once.Do(func() { close(c.impatient) }) }

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

func (c *Client) String() string { return "schema registry at " + strings.Join(c.config.URLs, ",") }

// ByID returns the schema with an id.
func (c *Client) ByID(ctx context.Context, id uint32) (Schema, error) {
	return c.call(ctx, fmt.Sprint("read schema ", id), fmt.Sprint("/schemas/ids/", id), nil)
}

// ByGUID returns the schema with a GUID.
func (c *Client) ByGUID(ctx context.Context, guid string) (Schema, error) {
	return c.call(ctx, "read schema "+guid, "/schemas/guids/"+guid, nil)
}

// Latest returns a subject's newest version.
func (c *Client) Latest(ctx context.Context, subject string) (Schema, error) {
	return c.call(ctx, fmt.Sprintf("read subject %q", subject), subjectPath(subject)+"/versions/latest", nil)
}

// Follow returns the schema that a reference names, even if that version has been deleted.
func (c *Client) Follow(ctx context.Context, to Reference) (Schema, error) {
	path := fmt.Sprintf("%s/versions/%d?deleted=true", subjectPath(to.Subject), to.Version)
	return c.call(ctx, fmt.Sprintf("read version %d of subject %q", to.Version, to.Subject), path, nil)
}

// Register adds a schema to a subject, unless it is there.
func (c *Client) Register(ctx context.Context, subject string, s Schema) (Schema, error) {
	return c.call(ctx, fmt.Sprintf("register a schema under subject %q", subject), subjectPath(subject)+"/versions", &s)
}

// Find returns the version of a subject that has this schema.
func (c *Client) Find(ctx context.Context, subject string, s Schema) (Schema, error) {
	return c.call(ctx, fmt.Sprintf("find the schema under subject %q", subject), subjectPath(subject), &s)
}

func subjectPath(subject string) string { return "/subjects/" + url.PathEscape(subject) }

// IsMissing reports whether a registry itself, and not some other server, said that it has no such thing.
func IsMissing(err error) bool {
	r, ok := errors.AsType[*Refusal](err)
	return ok && r.Status == http.StatusNotFound && r.Code >= NoSubject && r.Code <= NoSchema
}

func (c *Client) call(ctx context.Context, activity, path string, body *Schema) (Schema, error) {
	began, pause, warned := time.Now(), firstPause, false
	for tries := 1; ; tries++ {
		turn := c.current.Load()
		answer, err := c.try(ctx, c.config.URLs[int(turn)%len(c.config.URLs)]+path, body)
		if err == nil {
			return answer, nil
		}
		if advice, final := c.judge(err); final || ctx.Err() != nil {
			return answer, fmt.Errorf("%s: cannot %s: %w%s", c, activity, err, advice)
		}
		if c.current.CompareAndSwap(turn, turn+1); tries%len(c.config.URLs) != 0 {
			continue
		}
		left := c.config.RetryTimeout - time.Since(began)
		if left <= 0 {
			return answer, fmt.Errorf("%s: cannot %s, gave up after %s (retry_timeout): %w", c, activity, c.config.RetryTimeout, err)
		}
		if !warned {
			c.config.Log.Warn("cannot "+activity+"; retrying", "registry", strings.Join(c.config.URLs, ","), "retry_timeout", c.config.RetryTimeout, "cause", err)
		}
		select {
		case <-time.After(min(pause, left)):
			pause, warned = min(2*pause, longestPause), true
			continue
		case <-ctx.Done():
		case <-c.impatient:
		}
		return answer, fmt.Errorf("%s: cannot %s, and the job is stopping: %w", c, activity, err)
	}
}

var errNotRegistry = errors.New("the answer is not a schema registry's")

// judge says whether another try is pointless, and if so what might help.
func (c *Client) judge(err error) (advice string, final bool) {
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case errors.Is(err, errNotRegistry), errors.Is(err, http.ErrSchemeMismatch):
		return "; check the URL", true
	case !refused && c.config.Advise != nil && c.config.Advise(err) != "":
		return "; " + c.config.Advise(err), true
	case !refused, refusal.Status >= 500, refusal.Status == http.StatusRequestTimeout, refusal.Status == http.StatusTooManyRequests:
		return "", false
	case refusal.Status == http.StatusUnauthorized, refusal.Status == http.StatusForbidden:
		return "; check the credentials and their rights", true
	case refusal.Status == http.StatusConflict:
		return "; the subject's rule of compatibility refuses the schema, so give a schema_file that keeps it, or use schema_mode: latest", true
	case refusal.Code <= refusal.Status:
		return "; check the URL", true
	}
	return "", true
}

func (c *Client) try(ctx context.Context, address string, body *Schema) (answer Schema, err error) {
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		if content, err = json.Marshal(body); err != nil {
			return answer, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Accept", ContentType+", application/json")
	request.Header.Set("Content-Type", ContentType)
	if c.config.Authorize != nil {
		if err := c.config.Authorize(request.Header); err != nil {
			return answer, err
		}
	}
	response, err := c.http.Do(request)
	if err != nil {
		return answer, errors.Unwrap(err) // which repeats the URL
	}
	defer func() { _ = response.Body.Close() }()
	if content, err = io.ReadAll(io.LimitReader(response.Body, MaxBodyBytes+1)); err != nil {
		return answer, err
	}
	if response.StatusCode != http.StatusOK {
		refusal := &Refusal{Status: response.StatusCode}
		if json.Unmarshal(content, refusal) != nil || refusal.Message == "" {
			refusal.Message = http.StatusText(refusal.Status)
		}
		return answer, refusal
	}
	if len(content) > MaxBodyBytes {
		return answer, fmt.Errorf("%w: it is over %d MiB", errNotRegistry, MaxBodyBytes>>20)
	}
	if json.Unmarshal(content, &answer) != nil || answer.Text == "" && (body == nil || answer.ID == 0) {
		return answer, errNotRegistry
	}
	return answer, nil
}
