// Package resolve decides which servers may run. It is pure: entries, policy and consent go in,
// and a verdict with its reason comes out for each server.
package resolve

import (
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
)

// Verdict is the decision about one server. The zero value starts nothing.
type Verdict int

// The verdicts.
const (
	Pending       Verdict = iota // a project server that is not approved
	Rejected                     // in disabledMcpjsonServers
	Blocked                      // by policy; listed among the problems, not the servers
	Disabled                     // switched off for this project, or by its entry
	Untrusted                    // would start a program in a folder that is not trusted
	NotConfigured                // its url is empty
	Allowed
)

// Active reports whether the server runs, or would in a trusted folder.
func (v Verdict) Active() bool { return v == Allowed || v == Untrusted }

// Rule is what the permission rules say about one tool.
type Rule int

// The rules. The zero value refuses.
const (
	Deny Rule = iota
	Ask
	Allow
)

// Plan holds the verdict on every configured server.
type Plan struct {
	Root     string   // the project root
	Servers  []Server // one for each name, in the order that list shows
	Problems []Problem

	// NewPins are the definitions that an approval by name has just met for the first time. They are to be recorded.
	NewPins consent.Digests
}

// Server returns the server of a name, or nil.
func (p *Plan) Server(name string) *Server {
	for i := range p.Servers {
		if p.Servers[i].Name == name {
			return &p.Servers[i]
		}
	}
	return nil
}

// Server is the definition that won a name, and the decision about it.
type Server struct {
	Name   string
	Scope  string // managed, flag, local, project, user, plugin or connector
	Source string // the file that defines it
	Line   int
	Target string // its command line or URL, unexpanded and with secrets masked

	Verdict Verdict
	Reason  string // the rule and file behind the verdict
	Hint    string // the command that would change it

	Launch     config.Launch
	AlwaysLoad *bool // nil if the entry does not say

	Definition *config.Definition
	Others     []Candidate // the name's other definitions, strongest first

	winner Candidate
	rules  []toolRule
}

// A Candidate is one of the definitions of a name, and what consent alone says about it.
type Candidate struct {
	*config.Definition
	Verdict      Verdict // Pending, Rejected or Allowed
	Reason, Hint string
	Firm         bool // rejected by a file that is not the user's own for this project, so approve cannot lift it
}

// Candidates returns every definition of the server's name: the winner, and then the others.
func (s *Server) Candidates() []Candidate { return append([]Candidate{s.winner}, s.Others...) }

// Problem is something wrong with a file or an entry.
type Problem = config.Problem
