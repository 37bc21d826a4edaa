//go:build interop

package interop

import (
	"os"
	"strings"
	"testing"
)

func TestResourcesAndPromptsOfARealServer(t *testing.T) {
	u := newUser(t)
	u.patchbay("add", "all", "--", "mcp-server-everything", "stdio")
	const template = "@all:demo://resource/dynamic/text/{resourceId}"
	wantContains(t, u.patchbay("resources", "dyn txt"), template+" [template]")
	wantContains(t, u.patchbay("read", template, "resourceId=7"), "Resource 7")
	wantContains(t, u.patchbay("read", "--raw", "@all:demo://resource/dynamic/blob/8"), "Resource 8")
	wantContains(t, u.patchbay("expand", "Is @all:demo://resource/dynamic/text/3, as ada@all:x says, plain?"), "plain?\n", "Resource 3")
	wantContains(t, u.patchbay("prompts"), "all.args-prompt city=… [state=…]")
	wantContains(t, u.patchbay("prompt", "all.args-prompt", "New York", "state=NY"), "New York, NY")
	wantContains(t, u.patchbay("prompt", "all.resource-prompt", "Text", "2"), "[resource demo://resource/dynamic/text/2]")
	wantContains(t, u.patchbay("context"), "\nall ", "Heaviest tools")
}

// The file server repeats each text and each image in its structured content.
func TestMirroredContentIsPrintedOnce(t *testing.T) {
	u := newUser(t)
	u.patchbay("add", "files", "--", "mcp-server-filesystem", u.project)
	if got := u.patchbay("call", "files.read_text_file", "path="+u.write("note.txt", "one\n")); got != "one\n" {
		t.Errorf("got %q", got)
	}
	picture := "\x89PNG\r\n\x1a\n" + strings.Repeat("\x00\xff", 200_000)
	printed := u.patchbay("call", "--max-tokens", "2000", "files.read_media_file", "path="+u.write("shot.png", picture))
	if saved, err := os.ReadFile(printed); string(saved) != picture {
		t.Errorf("printed %.300q: %v", printed, err)
	}
}
