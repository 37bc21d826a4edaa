package child

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A tree is a job object. Windows ends its processes when the last handle to it closes, so no watchdog is needed.
type tree struct {
	mu  sync.Mutex // memory may be asked for while the job is released
	job windows.Handle
}

// startTree starts the server suspended, so that it can start nothing before it is in the job.
func startTree(cmd *exec.Cmd) (*tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
	}
	if isBatch(cmd.Path) {
		if err := runThroughShell(cmd); err != nil {
			return nil, err
		}
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job: job}
	if err := cmd.Start(); err != nil {
		t.release()
		return nil, err
	}
	if err := t.enter(uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.release()
		return nil, err
	}
	return t, nil
}

func runThroughShell(cmd *exec.Cmd) error {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.SysProcAttr.CmdLine, err = batchCommandLine(cmd.Path, cmd.Args[1:])
	cmd.Path = filepath.Join(system, "cmd.exe")
	// npm's scripts run "node", which cmd.exe would look for in the project first.
	cmd.Env = append(cmd.Env, "NoDefaultCurrentDirectoryInExePath=1")
	return err
}

func (t *tree) enter(pid uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	defer pin(&limits)()
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // nothing was written
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	return resume(pid)
}

// resume finds the process's only thread, whose handle os/exec does not keep.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(snapshot) //nolint:errcheck // nothing was written
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &entry); err == nil && entry.OwnerProcessID != pid; {
		err = windows.Thread32Next(snapshot, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(thread) //nolint:errcheck // nothing was written
	_, err = windows.ResumeThread(thread)
	return err
}

// adoptStrays has nothing to do: no process can leave the job.
func (t *tree) adoptStrays() {}

// terminate kills, because a process without a console or a window cannot be asked to end.
func (t *tree) terminate() (found bool) {
	found = t.alive()
	t.kill()
	return found
}

func (t *tree) kill() { _ = windows.TerminateJobObject(t.job, 1) }

// accounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type accounting struct {
	_      [4]int64
	_      [2]uint32
	active uint32
	_      uint32
}

func (t *tree) alive() bool {
	return query[accounting](t, windows.JobObjectBasicAccountingInformation).active > 0
}

// memory is the most that the job has had committed, the one figure that Windows keeps for a whole tree.
func (t *tree) memory() int64 {
	return int64(query[windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION](t, windows.JobObjectExtendedLimitInformation).PeakJobMemoryUsed)
}

func (t *tree) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = windows.CloseHandle(t.job)
	t.job = windows.InvalidHandle
}

// query returns the zero value if the job is gone.
func query[T any](t *tree, class int32) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	var info T
	defer pin(&info)()
	_ = windows.QueryInformationJobObject(t.job, class, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return info
}

// pin keeps a value where it is, since the job functions take its address as a plain integer.
func pin(value any) (unpin func()) {
	var pinner runtime.Pinner
	pinner.Pin(value)
	return pinner.Unpin
}
