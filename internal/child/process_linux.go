package child

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// descendants costs in proportion to the tree, not to the machine: each thread lists the children it started.
func descendants(pid int) []int {
	var found []int
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		for field := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(field); err == nil {
				found = append(append(found, child), descendants(child)...)
			}
		}
	}
	return found
}

func resident(pids []int) (bytes int64) {
	for _, pid := range pids {
		var size, pages int64
		statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
		if _, err := fmt.Sscan(string(statm), &size, &pages); err == nil {
			bytes += pages * int64(os.Getpagesize())
		}
	}
	return bytes
}
