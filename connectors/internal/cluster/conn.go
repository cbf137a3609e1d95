package cluster

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// maxRequestBytes is Kafka's default socket.request.max.bytes.
	maxRequestBytes = 100 << 20
	// A request starts with its size (4), key (2), version (2) and correlation id (4).
	requestHeaderBytes = 12
	// A response starts with its size (4) and correlation id (4).
	responseHeaderBytes = 8
)

var errNotKafka = errors.New("not a Kafka request")

type listener struct {
	net.Listener
	advertised address
}

// address is what clients are told to connect to. Its host may be a name.
type address string

func (address) Network() string  { return "tcp" }
func (a address) String() string { return string(a) }

func listen(hostPort string) (net.Listener, error) {
	inner, err := net.Listen("tcp", hostPort)
	if err != nil {
		return nil, err
	}
	bound := inner.Addr().(*net.TCPAddr)
	host := bound.IP.String()
	if bound.IP.IsUnspecified() {
		// No client on another machine can connect to 0.0.0.0.
		if host, err = os.Hostname(); err != nil {
			return nil, errors.Join(err, inner.Close())
		}
	}
	return &listener{inner, address(net.JoinHostPort(host, strconv.Itoa(bound.Port)))}, nil
}

func (l *listener) Addr() net.Addr { return l.advertised }

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: inner, in: bufio.NewReader(inner)}, nil
}

// conn checks each request's header before kfake sees it, because kfake panics
// on an unknown key and allocates whatever size is claimed: a browser pointed
// at the port would take the broker down. It also amends ApiVersions responses.
type conn struct {
	net.Conn
	in     *bufio.Reader
	unread int // bytes left of the current request

	apiVersions sync.Map // correlation id of a pending ApiVersions request -> its version
}

func (c *conn) Read(p []byte) (int, error) {
	if c.unread == 0 {
		if err := c.beginRequest(); err != nil {
			return 0, err
		}
	}
	n, err := c.in.Read(p[:min(len(p), c.unread)])
	c.unread -= n
	return n, err
}

func (c *conn) beginRequest() error {
	header, err := c.in.Peek(requestHeaderBytes)
	if err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header)
	key := int16(binary.BigEndian.Uint16(header[4:]))
	version := int16(binary.BigEndian.Uint16(header[6:]))
	if size < requestHeaderBytes-4 || size > maxRequestBytes || version < 0 || kmsg.RequestForKey(key) == nil {
		return errNotKafka
	}
	if kmsg.Key(key) == kmsg.ApiVersions {
		c.apiVersions.Store(binary.BigEndian.Uint32(header[8:]), version)
	}
	c.unread = 4 + int(size)
	return nil
}

// Write relies on kfake writing each response in one call.
func (c *conn) Write(response []byte) (int, error) {
	out := response
	if version, ok := c.apiVersions.LoadAndDelete(binary.BigEndian.Uint32(response[4:])); ok {
		out = amendAPIVersions(response, version.(int16))
	}
	if _, err := c.Conn.Write(out); err != nil {
		return 0, err
	}
	return len(response), nil
}

// amendAPIVersions claims the first versions of Produce. Older
// librdkafka looks for them to decide whether it may compress, and otherwise
// sends batches uncompressed without a word. It never uses those versions.
// Telemetry is left out, as newer librdkafka logs about it at every start.
func amendAPIVersions(response []byte, version int16) []byte {
	body := kmsg.ApiVersionsResponse{Version: version}
	if body.ReadFrom(response[responseHeaderBytes:]) != nil || body.ErrorCode != 0 {
		return response
	}
	for i, api := range body.ApiKeys {
		if kmsg.Key(api.ApiKey) == kmsg.Produce {
			body.ApiKeys[i].MinVersion = 0
		}
	}
	body.ApiKeys = slices.DeleteFunc(body.ApiKeys, func(api kmsg.ApiVersionsResponseApiKey) bool {
		return kmsg.Key(api.ApiKey) == kmsg.GetTelemetrySubscriptions || kmsg.Key(api.ApiKey) == kmsg.PushTelemetry
	})
	out := body.AppendTo(response[:responseHeaderBytes:responseHeaderBytes])
	binary.BigEndian.PutUint32(out, uint32(len(out)-4))
	return out
}
