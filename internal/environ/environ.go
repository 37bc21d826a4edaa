// Package environ holds a process environment as a value, so that nothing below main reads the real one.
package environ

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Env is a list of NAME=value pairs in which the last of a name counts, as in os/exec.
type Env []string

// Lookup returns a variable's value and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e) {
		if len(pair) > len(name) && pair[len(name)] == '=' && sameName(pair[:len(name)], name) {
			return pair[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns a variable's value, or "" if it is not set.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Positive returns a variable's value as a number above zero, or fallback if it is not one.
func (e Env) Positive(name string, fallback int) int {
	if n, err := strconv.Atoi(strings.TrimSpace(e.Get(name))); err == nil && n > 0 {
		return n
	}
	return fallback
}

// With returns a copy of e in which name has the given value.
func (e Env) With(name, value string) Env {
	return append(e.Without(func(other string) bool { return sameName(other, name) }), name+"="+value)
}

// Without returns a copy of e that lacks the variables for which drop is true.
func (e Env) Without(drop func(name string) bool) Env {
	return slices.DeleteFunc(append(make(Env, 0, len(e)+1), e...), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return drop(name)
	})
}

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
