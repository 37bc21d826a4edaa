// Package version says which build of patchbay this is.
package version

import (
	"runtime/debug"
	"strings"
	"sync"
)

const module = "github.com/patchbay-mcp/patchbay"

// String returns the version that the Go toolchain recorded for this module, or "devel".
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && strings.HasPrefix(m.Version, "v") {
				return m.Version[1:]
			}
		}
	}
	return "devel"
})
