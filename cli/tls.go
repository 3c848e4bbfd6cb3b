package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"mcpdig/internal/config"
	"mcpdig/internal/textfile"
)

type tlsOptions struct {
	caFile, certFile, keyFile string
	insecure                  bool
}

func newTLSConfig(o config.TLS) (*tls.Config, error) {
	c := &tls.Config{InsecureSkipVerify: o.Insecure}
	if o.CACert != "" {
		pem, err := readPEM("--cacert", o.CACert)
		if err != nil {
			return nil, err
		}
		if c.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		if !c.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--cacert: %s holds no PEM certificate", o.CACert)
		}
	}
	if o.Cert == "" {
		if o.Key != "" {
			return nil, errors.New("--key needs --cert")
		}
		return c, nil
	}
	cert, certErr := readPEM("--cert", o.Cert)
	key, keyErr := readPEM("--key", cmp.Or(o.Key, o.Cert))
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("--cert %s: %w", o.Cert, err)
	}
	c.Certificates = []tls.Certificate{pair}
	return c, nil
}

func readPEM(flag, name string) ([]byte, error) {
	text, err := textfile.Read(name, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return []byte(text), nil
}
