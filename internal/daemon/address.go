package daemon

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

// maxSocketPath is what fits in a socket's address on every system.
const maxSocketPath = 103

// An address is where one build's daemon listens for one user.
type address struct {
	socket     string
	executable string
	build      os.FileInfo
}

func locate(cacheDir string) (address, error) {
	executable, err := os.Executable()
	if err != nil {
		return address{}, err
	}
	build, err := os.Stat(executable)
	if err != nil {
		return address{}, err
	}
	// On Linux a container or a sandbox may share the home and not much else, so each has its own daemon.
	mounts, _ := os.Readlink("/proc/self/ns/mnt")
	network, _ := os.Readlink("/proc/self/ns/net")
	name := shortHash(executable, build.Size(), build.ModTime().UnixNano(), mounts, network) + socketSuffix
	return address{filepath.Join(socketDir(cacheDir), name), executable, build}, nil
}

const socketSuffix, hashLength = ".sock", 12

func socketDir(cacheDir string) string {
	dir := filepath.Join(cacheDir, "daemon")
	if len(dir)+1+hashLength+len(socketSuffix) > maxSocketPath {
		return filepath.Join(sharedTemp(), fmt.Sprintf("patchbay-%d-%s", os.Getuid(), shortHash(cacheDir)))
	}
	return dir
}

func shortHash(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:])[:hashLength]
}

// current reports whether callers can still find this daemon: its socket is there, and its program is not replaced.
func (a address) current() bool {
	if _, err := os.Stat(a.socket); err != nil {
		return false
	}
	now, err := os.Stat(a.executable)
	return err == nil && now.Size() == a.build.Size() && now.ModTime().Equal(a.build.ModTime())
}
