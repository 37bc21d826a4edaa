package httpclient

import (
	"crypto/x509"
	"os"
	"path/filepath"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

const extraCAs = "NODE_EXTRA_CA_CERTS"

// roots returns the system's CAs and those in a file, or nil, which means the system's alone.
func roots(file, dir string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, fault.New(fault.Failure, "%s cannot be read: %w", extraCAs, err).
			WithHint("set %s to a PEM file that holds the CA", extraCAs)
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !pool.AppendCertsFromPEM(certificates) {
		return nil, fault.New(fault.Failure, "%s names %s, which holds no PEM certificate", extraCAs, file).
			WithHint("a DER file converts with: openssl x509 -inform der -in FILE -out ca.pem")
	}
	return pool, nil
}
