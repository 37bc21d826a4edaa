package child

import (
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func descendants(pid int) []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	children := map[int][]int{}
	for _, process := range processes {
		parent := int(process.Eproc.Ppid)
		children[parent] = append(children[parent], int(process.Proc.P_pid))
	}
	found := children[pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// resident asks ps, because sysctl leaves the sizes empty and libproc needs cgo.
func resident(pids []int) (bytes int64) {
	list := make([]string, len(pids))
	for i, pid := range pids {
		list[i] = strconv.Itoa(pid)
	}
	sizes, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strings.Join(list, ",")).Output()
	for field := range strings.FieldsSeq(string(sizes)) {
		kibibytes, _ := strconv.ParseInt(field, 10, 64)
		bytes += kibibytes << 10
	}
	return bytes
}
