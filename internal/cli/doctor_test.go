package cli

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["failing"] = failingServers }

// failingServers sets $MISSING, $LOCKED and $SELF_SIGNED to URLs that fail in those ways.
func failingServers(ts *testscript.TestScript, _ bool, _ []string) {
	answering := func(status int) *httptest.Server {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		ts.Defer(server.Close)
		return server
	}
	missing, locked, selfSigned := answering(http.StatusNotFound), answering(http.StatusUnauthorized), answering(http.StatusOK)
	missing.Start()
	locked.Start()
	selfSigned.StartTLS()
	ts.Setenv("MISSING", missing.URL)
	ts.Setenv("LOCKED", locked.URL)
	ts.Setenv("SELF_SIGNED", selfSigned.URL)
}
