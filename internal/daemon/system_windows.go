package daemon

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func sharedTemp() string { return os.TempDir() }

// checkPrivate relies on the access list that the user's profile passes down to its folders.
func checkPrivate(dir string) error {
	_, err := os.Stat(dir)
	return err
}

// detach gives the daemon a hidden console of its own, which its servers then share.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
