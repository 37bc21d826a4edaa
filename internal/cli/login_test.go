package cli

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

func init() {
	scriptCommands["provider"] = provider
	programs["testbrowser"] = func() { _, _ = oauthtest.Browse(os.Args[1]) }
	programs["pasting"] = func() {
		if err := pasting(exec.Command(os.Args[1], os.Args[2:]...)); err != nil {
			fmt.Fprintln(os.Stderr, "pasting:", err)
			os.Exit(1)
		}
	}
}

var issuers sync.Map // by transcript

// provider runs an OAuth provider and a server that it protects:
//
//	provider start        sets $SERVER to the server's origin, and $CLIENT and $SECRET to a known client's
//	provider expire       ends the access tokens
//	provider revoke       ends the refresh tokens too
//	provider refuse KIND  answers requests of one kind with 503
//	provider saw N KIND   checks the count of requests of one kind
func provider(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		issuer, web := oauthtest.New(oauthtest.Options{}), new(mcptest.Web)
		server := httptest.NewServer(issuer.Protect(web))
		issuers.Store(ts, issuer)
		ts.Defer(func() {
			web.ForgetSessions()
			server.Close()
			issuer.Close()
		})
		ts.Setenv("SERVER", server.URL)
		ts.Setenv("CLIENT", oauthtest.ClientID)
		ts.Setenv("SECRET", oauthtest.ClientSecret)
		return
	}
	started, _ := issuers.Load(ts)
	switch issuer := started.(*oauthtest.Issuer); args[0] {
	case "expire":
		issuer.Expire()
	case "revoke":
		issuer.Revoke()
	case "refuse":
		issuer.Intercept(args[1], func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	default:
		if seen := strconv.Itoa(len(issuer.Seen(args[2]))); seen != args[1] {
			ts.Fatalf("the provider saw %s of %s, want %s", seen, args[2], args[1])
		}
	}
}

// pasting plays a person whose browser is on another machine. They paste the wrong line first,
// and then the address at which the browser fails.
func pasting(login *exec.Cmd) error {
	login.Stdout = os.Stdout
	typed, _ := login.StdinPipe()
	said, _ := login.StderrPipe()
	if err := login.Start(); err != nil {
		return err
	}
	for lines := bufio.NewScanner(said); lines.Scan(); {
		fmt.Fprintln(os.Stderr, lines.Text())
		address := strings.TrimSpace(lines.Text())
		if request, err := http.NewRequest(http.MethodGet, address, nil); err == nil && request.URL.Scheme == "http" {
			response, err := new(http.Transport).RoundTrip(request)
			if err != nil {
				return err
			}
			response.Body.Close()
			fmt.Fprintf(typed, "%s\r\n %s \r\n", address, response.Header.Get("Location"))
		}
	}
	return login.Wait()
}
