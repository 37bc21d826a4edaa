package transport

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func readAll(from io.Reader) (events []string, stream eventStream) {
	for stream.attach(from); ; {
		e, err := stream.next()
		if err != nil {
			return events, stream
		}
		events = append(events, fmt.Sprintf("%s|%s", e.name, e.data))
	}
}

func TestEventStreamFollowsTheStandard(t *testing.T) {
	const text = "\ufeffdata:a\n\n: comment\n\nevent: ping\ndata\n\nid: 4\nretry: 250\nretry: soon\nevent:e\ndata:  b\ndata: c\n\nid: 5\ndata: cut short\n"
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		events, stream := readAll(strings.NewReader(strings.ReplaceAll(text, "\n", lineEnd)))
		if !slices.Equal(events, []string{"|a", "e| b\nc"}) || stream.lastID != "4" || stream.retry != 250*time.Millisecond {
			t.Errorf("with %q: got %q, id %q, retry %s", lineEnd, events, stream.lastID, stream.retry)
		}
	}
}

func FuzzEventStream(f *testing.F) {
	f.Add("id: 1\r\ndata: a\rdata: b\n\r\n\r")
	f.Fuzz(func(t *testing.T, text string) {
		whole, _ := readAll(strings.NewReader(text))
		if trickled, _ := readAll(iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(whole, trickled) {
			t.Fatalf("at once %q, a byte at a time %q", whole, trickled)
		}
	})
}
