//go:build unix

package cli

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// pollable puts an inherited pipe or socket under Go's poller, so that waiting on it takes no thread and a
// message is not handed from one thread to another. restore leaves it as other programs expect it.
func pollable[Stream any](stream Stream) (_ Stream, restore func()) {
	file, ok := any(stream).(*os.File)
	if !ok {
		return stream, func() {}
	}
	if info, err := file.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return stream, func() {}
	}
	own, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return stream, func() {}
	}
	flags, _ := unix.FcntlInt(uintptr(own), unix.F_GETFL, 0)
	_ = unix.SetNonblock(own, true) // If it fails, the copy blocks as the original does.
	polled := os.NewFile(uintptr(own), file.Name())
	return any(polled).(Stream), func() {
		_ = unix.SetNonblock(own, flags&unix.O_NONBLOCK != 0)
		_ = polled.Close()
	}
}
