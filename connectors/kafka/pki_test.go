package kafka_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// pki is a folder of certificates. NAME.crt and NAME.key make up NAME.pem.
//
//	ca        signs server, for 127.0.0.1 and broker.test, and client
//	stranger  signs itself
type pki string

func newPKI(t *testing.T) pki {
	p := pki(t.TempDir())
	authority := x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature}
	ca := p.issue(t, "ca", authority, nil)
	p.issue(t, "stranger", authority, nil)
	p.issue(t, "server", x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"broker.test"}}, ca)
	p.issue(t, "client", x509.Certificate{}, ca)
	return p
}

func (p pki) path(name string) string { return filepath.Join(string(p), name) }

func (p pki) write(t *testing.T, name, content string) string {
	require.NoError(t, os.WriteFile(p.path(name), []byte(content), 0o600))
	return p.path(name)
}

func (p pki) issue(t *testing.T, name string, template x509.Certificate, issuer *tls.Certificate) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template.Subject, template.NotBefore, template.NotAfter = pkix.Name{CommonName: name}, hourAgo, time.Now().Add(24*time.Hour)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: &template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, &template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	p.write(t, name+".crt", string(certPEM))
	p.write(t, name+".key", string(keyPEM))
	p.write(t, name+".pem", string(keyPEM)+string(certPEM))
	return p.load(t, name)
}

func (p pki) load(t *testing.T, name string) *tls.Certificate {
	pair, err := tls.LoadX509KeyPair(p.path(name+".crt"), p.path(name+".key"))
	require.NoError(t, err)
	return &pair
}

func (p pki) serverConfig(t *testing.T, clients tls.ClientAuthType) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(p.load(t, "ca").Leaf)
	return &tls.Config{Certificates: []tls.Certificate{*p.load(t, "server")}, ClientCAs: roots, ClientAuth: clients}
}
