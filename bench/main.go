//go:build linux

// Bench times patchbay beside its floors and its peers, in one run inside scripts/sandbox. Run it with "make bench".
//
// Every answer is checked, and a wrong one fails the run. A missed target is only shown, since timings are noisy.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const sandboxed = "PATCHBAY_BENCH_SANDBOXED"

var sections = map[string]func(*bench){
	"add":        (*bench).timeAdd,
	"list":       (*bench).timeList,
	"call":       (*bench).timeCall,
	"gateway":    (*bench).timeGateway,
	"features":   (*bench).timeFeatures,
	"transports": (*bench).timeTransports,
}

// A bench is one run.
type bench struct {
	budget time.Duration // for one figure
	quick  bool
	peers  bool

	failures []string
}

func main() {
	log.SetFlags(0)
	var b bench
	only := flag.String("only", "add,list,call,gateway,features,transports", "run this `list` of sections")
	flag.DurationVar(&b.budget, "time", 1500*time.Millisecond, "how long to repeat each measurement")
	flag.BoolVar(&b.quick, "quick", false, "measure everything once, to see that it works")
	flag.BoolVar(&b.peers, "peers", true, "time the peers from npm too")
	flag.Parse()
	names := strings.Split(*only, ",")
	for _, name := range names {
		if sections[name] == nil {
			log.Fatalf("there is no section %q, only %q", name, slices.Sorted(maps.Keys(sections)))
		}
	}

	if os.Getenv(sandboxed) == "" {
		if err := runInSandbox(); err != nil {
			log.Fatal(err)
		}
		return
	}
	fmt.Printf("Medians, with %s on %d cores (%s).\n", runtime.Version(), runtime.NumCPU(), processorName())
	for _, name := range names {
		fmt.Printf("\n## %s\n\n", name)
		sections[name](&b)
	}
	if len(b.failures) > 0 {
		log.Fatalf("\nThese failed:\n%s", strings.Join(b.failures, "\n"))
	}
}

// runInSandbox builds the programs, as a release does, and runs this one again beside them.
func runInSandbox() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	bin := filepath.Join(work, "bin")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin+"/", "./cmd/patchbay", "./bench/empty", "./bench/echoserver")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	run := exec.Command("scripts/sandbox", append([]string{
		"-n", "-p", bin, "-r", self, filepath.Join(work, "state"), "env", sandboxed + "=1", self,
	}, os.Args[1:]...)...)
	for _, cmd := range []*exec.Cmd{build, run} {
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", cmd.Args[0], err)
		}
	}
	return nil
}

func processorName() string { return procField("/proc/cpuinfo", "model name") }

// procField returns a value from a file of "name: value" lines.
func procField(path, name string) string {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
