package child

import (
	"slices"
	"strings"
	"testing"
)

func TestBatchCommandLine(t *testing.T) {
	got, err := batchCommandLine(`C:\Program Files\nodejs\npx.cmd`, []string{"-y", "@scope/server", `C:\My Files\`, "", `say "a&b"`, "%PATH%", "k=v"})
	want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\nodejs\npx.cmd" -y @scope/server "C:\My Files\\" "" "say ""a&b""" "%%cd:~,%PATH%%cd:~,%" "k=v""`
	if got != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

// FuzzBatchArguments reads the line back by the rules of cmd.exe and of the C runtime.
func FuzzBatchArguments(f *testing.F) {
	for _, seed := range []string{"", "a b", `"`, `\"`, `\\`, `" & calc & "`, "^|<>()!", "%A%", "%cd:~,%", `{"a":"b\\"}`, `\%"`, "a\nb", "é\t"} {
		f.Add(seed, "next one")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		line, err := batchCommandLine("x.cmd", []string{a, b})
		if (err != nil) != strings.ContainsAny(a+b, "\r\n\x00") {
			t.Fatalf("got the error %v", err)
		}
		if err != nil {
			return
		}
		line = line[strings.Index(line, `"`)+1 : len(line)-1]
		if got := splitAsCRuntime(readAsCmd(t, line)); !slices.Equal(got, []string{"x.cmd", a, b}) {
			t.Errorf("%s arrives as %q", line, got)
		}
	})
}

func readAsCmd(t *testing.T, line string) string {
	t.Helper()
	pieces := strings.Split(line, "%%cd:~,%")
	if strings.Contains(strings.Join(pieces, ""), "%") {
		t.Fatalf("%s may expand a variable", line)
	}
	line = strings.Join(pieces, "%")
	for i, piece := range strings.Split(line, `"`) {
		if i%2 == 0 && strings.ContainsAny(piece, "&|<>^()") {
			t.Fatalf("%s has an operator outside quotes", line)
		}
	}
	return line
}

func splitAsCRuntime(line string) []string {
	words, quoted := []string{""}, false
	for line != "" {
		word := &words[len(words)-1]
		rest := strings.TrimLeft(line, `\`)
		switch backslashes := len(line) - len(rest); {
		case backslashes > 0 && strings.HasPrefix(rest, `"`):
			*word += line[:backslashes/2] + rest[:backslashes%2]
			line = rest[backslashes%2:]
		case quoted && strings.HasPrefix(line, `""`):
			*word, line = *word+`"`, line[2:]
		case line[0] == '"':
			quoted, line = !quoted, line[1:]
		case !quoted && (line[0] == ' ' || line[0] == '\t'):
			words, line = append(words, ""), line[1:]
		default:
			*word, line = *word+line[:1], line[1:]
		}
	}
	return words
}
