package secure

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/windrowml/windrow/pipeline"
)

// TLSField declares the object that [PlanTLS] reads.
func TLSField(doc string) pipeline.Field {
	return pipeline.Field{Name: "tls", Type: pipeline.TypeObject, Doc: doc, Fields: []pipeline.Field{
		{Name: "enabled", Type: pipeline.TypeBool, Default: true, Doc: "False ignores the other settings here, so that a variable can switch TLS off."},
		{Name: "ca_file", Type: pipeline.TypeInputFile, Doc: "PEM certificates to trust, in place of the system's."},
		{Name: "cert_file", Type: pipeline.TypeInputFile, Doc: "The client's PEM certificate and its chain, for mutual TLS. It is read again for each connection."},
		{Name: "key_file", Type: pipeline.TypeInputFile, Doc: "The certificate's PEM key, not encrypted. By default it is in `cert_file`."},
		{Name: "server_name", Type: pipeline.TypeString, Doc: "The name that the server's certificate must have, if not the host that is dialled."},
		{Name: "verify_hostname", Type: pipeline.TypeBool, Default: true, Doc: "False accepts any certificate that `ca_file` vouches for, whatever its name."},
	}}
}

// PlanTLS reads the files that the settings name. It returns nil if TLS is switched off.
func PlanTLS(settings Settings) (*tls.Config, error) {
	if !settings.Bool("enabled") {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: settings.String("server_name")}
	var err error
	if config.RootCAs, err = PlanRoots(settings, "ca_file"); err != nil {
		return nil, err
	}
	if !settings.Bool("verify_hostname") {
		if config.RootCAs == nil {
			return nil, settings.Errorf("verify_hostname", "verify_hostname: false needs ca_file, or any public certificate would do")
		}
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config.RootCAs)
	}
	certFile, keyFile := settings.String("cert_file"), settings.String("key_file")
	if certFile == "" && keyFile != "" {
		return nil, settings.Errorf("key_file", "key_file needs cert_file")
	}
	if certFile != "" {
		if config.GetClientCertificate, err = followKeyPair(certFile, cmp.Or(keyFile, certFile)); err != nil {
			return nil, settings.Errorf("cert_file", "%w", err)
		}
	}
	return config, nil
}

// PlanRoots reads the certificates that a setting names. It returns nil, which means the system's, if that is not set.
func PlanRoots(settings Settings, name string) (*x509.CertPool, error) {
	path := settings.String(name)
	if path == "" {
		return nil, nil
	}
	content, err := readPEM(path)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(content) {
		err = fmt.Errorf("%s holds no certificate", path)
	}
	if err != nil {
		return nil, settings.Errorf(name, "%s: %w", name, err)
	}
	return roots, nil
}

func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}

// followKeyPair keeps the last good pair, as the two files of a renewal do not change at one moment.
func followKeyPair(certFile, keyFile string) (func(*tls.CertificateRequestInfo) (*tls.Certificate, error), error) {
	var good atomic.Pointer[tls.Certificate]
	first, err := readKeyPair(certFile, keyFile)
	good.Store(first)
	return func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if pair, err := readKeyPair(certFile, keyFile); err == nil {
			good.Store(pair)
		}
		return good.Load(), nil
	}, err
}

func readKeyPair(certFile, keyFile string) (*tls.Certificate, error) {
	certificate, err := readPEM(certFile)
	if err != nil {
		return nil, fmt.Errorf("cert_file: %w", err)
	}
	key, err := readPEM(keyFile)
	switch {
	case err != nil:
		return nil, fmt.Errorf("key_file: %w", err)
	case !bytes.Contains(key, []byte("PRIVATE KEY-----")):
		return nil, fmt.Errorf("%s holds no private key; name the file that does as key_file", keyFile)
	case bytes.Contains(key, []byte("ENCRYPTED PRIVATE KEY-----")), bytes.Contains(key, []byte("4,ENCRYPTED")):
		return nil, fmt.Errorf("the key in %[1]s is encrypted; decrypt it with: openssl pkey -in %[1]s -out key.pem", keyFile)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its key: %w", certFile, keyFile, err)
	}
	return &pair, nil
}

func readPEM(path string) ([]byte, error) {
	content, err := readFile(path)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(content, []byte("\xfe\xed\xfe\xed")):
		return nil, fmt.Errorf("%s is a Java key store, not PEM; convert it with keytool -importkeystore -deststoretype pkcs12, then openssl pkcs12 -nodes", path)
	case !bytes.Contains(content, []byte("-----BEGIN ")):
		return nil, fmt.Errorf("%[1]s is not PEM; convert PKCS #12 with openssl pkcs12 -nodes -in %[1]s, and DER with openssl x509 -inform der -in %[1]s", path)
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF")), nil
}

// AdviseOnCertificate returns the remedy if err is the refusal of a server's certificate, and otherwise "".
func AdviseOnCertificate(err error) string {
	if _, refused := errors.AsType[*tls.CertificateVerificationError](err); !refused {
		return ""
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "dial a name that the certificate has, or set tls.server_name"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "renew the server's certificate, or correct this machine's clock"
	}
	return "set tls.ca_file to the authority that signed the server's certificate"
}
