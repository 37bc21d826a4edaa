//go:build interop

package interop

import (
	"net"
	"os"
	"testing"
)

func TestSandboxKeepsTheMachineOut(t *testing.T) {
	if policy, err := os.ReadDir("/etc/claude-code"); err != nil || len(policy) > 0 {
		t.Errorf("the managed directory holds %v, %v", policy, err)
	}
	if os.WriteFile(fixture("written"), nil, 0o600) == nil {
		t.Error("the checkout can be written")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range interfaces {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Errorf("%s is up", device.Name)
		}
	}
	wantContains(t, newUser(t).exits(0, "sh", "-c", "command -v claude").stdout, "node_modules/.bin/claude")
}
