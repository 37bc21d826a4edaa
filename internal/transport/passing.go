package transport

import (
	"errors"
	"io"
	"net"
	"net/http"
)

// IsPassing reports whether a failure to reach a remote server may well be over in a moment.
func IsPassing(err error) bool {
	if failure, ok := errors.AsType[*StatusError](err); ok {
		return failure.Status >= http.StatusInternalServerError && failure.Status != http.StatusNotImplemented
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errCut)
}
