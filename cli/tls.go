package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"mcpdig/internal/textfile"
)

type tlsOptions struct {
	caFile, certFile, keyFile string
	insecure                  bool
}

func (o tlsOptions) config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: o.insecure}
	if o.caFile != "" {
		pem, err := readPEM("--cacert", o.caFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--cacert: %s holds no PEM certificate", o.caFile)
		}
	}
	if o.certFile == "" {
		if o.keyFile != "" {
			return nil, errors.New("--key needs --cert")
		}
		return config, nil
	}
	cert, certErr := readPEM("--cert", o.certFile)
	key, keyErr := readPEM("--key", cmp.Or(o.keyFile, o.certFile))
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("--cert %s: %w", o.certFile, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

func readPEM(flag, name string) ([]byte, error) {
	text, err := textfile.Read(name, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return []byte(text), nil
}
