//go:build unix

package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/patchbay-mcp/patchbay"
)

func TestAnInterruptEndsAWaitForInput(t *testing.T) {
	silent, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	defer writer.Close()
	stream := fmt.Sprintf("/dev/fd/%d", silent.Fd())
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, args := range [][]string{{"add-json", "db", "-"}, {"expand", "-"}, {"list", "--mcp-config", stream}, {"list", "--settings", stream}} {
		if code := newApp(patchbay.Options{}, silent, io.Discard, io.Discard).run(interrupted, args); code != exitInterrupted {
			t.Errorf("%q ended with code %d", args, code)
		}
	}
}
