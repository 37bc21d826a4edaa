package cli

import "github.com/patchbay-mcp/patchbay/internal/browser"

func (a *app) openBrowser(address string) error { return browser.Open(a.env(), address) }
