package httpclient

import (
	"bytes"
	"crypto/x509"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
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
	certificates, err := ReadPEM(file)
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

// ReadPEM reads a file of certificates or keys as Windows may have saved it: in UTF-16, or joined from
// files that each began with a byte-order mark.
func ReadPEM(file string) ([]byte, error) {
	data, err := safefile.Read(file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return bytes.ReplaceAll(data, []byte("\ufeff"), nil), err
}
