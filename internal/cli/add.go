package cli

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func init() { register(groupConfigure, (*app).addCommand) }

type addFlags struct {
	transport    string
	env, headers []string
	oauth        config.OAuth
	clientSecret bool
}

const clientSecretUsage = "keep an OAuth client secret, from MCP_CLIENT_SECRET or a prompt, in patchbay's own store"

func (a *app) addCommand() *cobra.Command {
	var given addFlags
	cmd := &cobra.Command{
		Use:   "add NAME COMMAND_OR_URL [ARG...]",
		Short: "Add a server",
		Long:  "Add a server to Claude Code's configuration. Nothing is started or contacted.\nPut -- before a command that has options of its own.",
		Example: `  patchbay add memory -- npx -y @modelcontextprotocol/server-memory
  patchbay add -s user db -e 'DSN=${DB_DSN}' -- db-mcp --read-only
  patchbay add -s project docs https://mcp.example.com/mcp -H 'Authorization: Bearer ${DOCS_TOKEN}'`,
		DisableFlagParsing: true, // The flag parser has no options that take several words.
		PersistentPreRunE:  parseAddFlags,
	}
	scope := addScopeFlag(cmd, config.Local, config.WritableScopes())
	flags := cmd.Flags()
	flags.StringVarP(&given.transport, "transport", "t", "", "`TYPE` of server: stdio, http or sse (default: http for a URL, else stdio)")
	flags.StringArrayVarP(&given.env, "env", "e", nil, "set a `NAME=value` for the command (takes several)")
	flags.StringArrayVarP(&given.headers, "header", "H", nil, "send a `\"Name: value\"` with each request (takes several)")
	flags.StringVar(&given.oauth.ClientID, "client-id", "", "the `ID` of a registered OAuth client")
	flags.BoolVar(&given.clientSecret, "client-secret", false, clientSecretUsage)
	flags.IntVar(&given.oauth.CallbackPort, "callback-port", 0, "the `PORT` of the OAuth client's redirect address")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		words := flags.Args()
		if len(words) < 2 {
			return usageError(cmd, errors.New("add needs a name and a command or URL"))
		}
		if err := checkCallbackPort(cmd, given.oauth.CallbackPort); err != nil {
			return err
		}
		entry, err := a.entryFromWords(&given, words[1], words[2:])
		if err != nil {
			return err
		}
		return a.addServer(cmd.Context(), words[0], scope.value, entry.Bytes(), given.clientSecret)
	}
	return cmd
}

func (a *app) entryFromWords(given *addFlags, target string, args []string) (rawjson.Object, error) {
	transport, known := config.ParseType(given.transport)
	switch {
	case given.transport == "" && urlScheme(target) != "":
		transport = config.TypeForURL(urlScheme(target) + "://")
	case given.transport == "":
		transport = config.Stdio
	case !known || transport == config.WebSocket:
		return nil, fault.New(fault.Usage, "--transport cannot be %q", given.transport).
			WithHint("use stdio, http or sse; for a WebSocket, give its wss:// URL and no --transport")
	}
	if transport == config.Stdio {
		return a.stdioEntry(given, target, args)
	}
	return a.remoteEntry(given, transport, target, args)
}

// urlScheme returns the scheme of a word that is a server's URL, if need be by a variable's default, and else "".
func urlScheme(word string) string {
	scheme, _, found := strings.Cut(config.Expand(word, func(string) (string, bool) { return "", false }), "://")
	if scheme = strings.ToLower(scheme); found && slices.Contains([]string{"http", "https", "ws", "wss"}, scheme) {
		return scheme
	}
	return ""
}

func (a *app) stdioEntry(given *addFlags, command string, args []string) (rawjson.Object, error) {
	var env rawjson.Object
	for i, pair := range given.env {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" { // The word may be part of a secret, so it is named by its place.
			return nil, fault.New(fault.Usage, "value %d of -e is not NAME=value", i+1).WithHint("quote a value that has spaces, and put -- right before the command")
		}
		env = env.With(name, rawjson.Quote(value))
	}
	if len(given.headers) > 0 {
		a.warn("-H is ignored for a stdio server; if this is a remote one, add it with --transport http")
	}
	if given.oauth != (config.OAuth{}) {
		a.warn("--client-id and --callback-port are ignored for a stdio server")
	}
	if urlScheme(command) != "" {
		a.warn("the command looks like a URL; for a remote server, add it with --transport http")
	}
	if config.MangledByGitBash(command, args) {
		a.warn("cmd is followed by C:/, which is what Git Bash makes of /c")
		a.hint("remove the server, and add it again with MSYS_NO_PATHCONV=1 in front")
	}
	return rawjson.Object{
		{Key: "type", Value: rawjson.Quote(string(config.Stdio))},
		{Key: "command", Value: rawjson.Quote(command)},
		{Key: "args", Value: rawjson.Encode(args)},
		{Key: "env", Value: env.Bytes()},
	}, nil
}

func (a *app) remoteEntry(given *addFlags, transport config.Type, address string, extra []string) (rawjson.Object, error) {
	if err := checkURL(transport, address); err != nil {
		return nil, err
	}
	entry := rawjson.Object{{Key: "type", Value: rawjson.Quote(string(transport))}, {Key: "url", Value: rawjson.Quote(address)}}
	var headers rawjson.Object
	for i, header := range given.headers {
		name, value, ok := splitHeader(header)
		if !ok {
			return nil, fault.New(fault.Usage, "value %d of -H is not one line of the form Name: value", i+1).
				WithHint("quote it whole: -H 'Authorization: Bearer ${TOKEN}'")
		}
		headers = headers.With(name, rawjson.Quote(value))
	}
	if len(headers) > 0 {
		entry = entry.With("headers", headers.Bytes())
	}
	if given.oauth != (config.OAuth{}) {
		if transport == config.WebSocket {
			a.warn("--client-id and --callback-port are ignored for a WebSocket server")
		} else {
			entry = entry.With("oauth", rawjson.Encode(given.oauth))
		}
	}
	if len(given.env) > 0 {
		a.warn("-e is ignored for a remote server; what it needs is sent with -H")
	}
	if len(extra) > 0 {
		a.warn("what follows the URL is ignored; a header with spaces needs quotes")
	}
	return entry, nil
}

// checkURL judges as much of a URL as does not depend on variables.
func checkURL(transport config.Type, address string) error {
	scheme := urlScheme(address)
	if scheme == "" && strings.HasPrefix(address, "${") {
		return nil
	}
	if scheme != "" && (config.TypeForURL(scheme+"://") == config.WebSocket) == (transport == config.WebSocket) {
		parsed, err := url.Parse(address)
		if strings.Contains(address, "${") || err == nil && parsed.Hostname() != "" {
			return nil
		}
	}
	return fault.New(fault.Usage, "what follows the name is not a URL for the %s transport", transport).
		WithHint("write it in full, as in: patchbay add NAME https://mcp.example.com/mcp")
}

func splitHeader(header string) (name, value string, ok bool) {
	name, value, found := strings.Cut(header, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	separator := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/;<=>?@[\]{}`, r) } // RFC 9110, 5.6.2
	return name, value, found && name != "" && !strings.ContainsFunc(name, separator) && !strings.ContainsAny(value, "\r\n")
}
