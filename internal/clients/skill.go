package clients

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// The front matter has no allowed-tools, so each command that the skill leads to is permitted in the usual way.
const (
	skillHead = `---
name: patchbay
description: Search, describe and call MCP tools from the shell with patchbay. Use when a task needs an MCP server's tools in a script or a pipeline, when a result is too large to read whole, or to find out why a server does not work.
---

`
	skillMark = "<!-- Written by patchbay install, which replaces this file when it is run again. -->\n"
)

// SkillFile returns the path of the skill under one of Claude Code's .claude folders.
func SkillFile(claudeDir string) string {
	return filepath.Join(claudeDir, "skills", GatewayName, "SKILL.md")
}

// Skill returns the content of a skill for Claude Code that holds the guide.
func Skill(guide string) []byte { return []byte(skillHead + skillMark + "\n" + guide) }

// InstallSkill writes the skill, unless somebody else's is in its place.
func InstallSkill(ctx context.Context, file File, guide string) (changed bool, err error) {
	return replaceSkill(ctx, file, Skill(guide))
}

// UninstallSkill removes the skill, and its folder if nothing else is in there.
func UninstallSkill(ctx context.Context, file File) (changed bool, err error) {
	if changed, err = replaceSkill(ctx, file, nil); changed && !file.DryRun {
		if folder, err := os.Lstat(filepath.Dir(file.Path)); err == nil && folder.IsDir() {
			_ = os.Remove(filepath.Dir(file.Path))
		}
	}
	return changed, err
}

func replaceSkill(ctx context.Context, file File, content []byte) (bool, error) {
	return file.edit(ctx, func(old []byte) ([]byte, error) {
		if len(old) > 0 && !bytes.Contains(old, bytes.TrimSpace([]byte(skillMark))) {
			return nil, fault.New(fault.Failure, "%s was not written by patchbay", file.Path).WithHint("move it away first")
		}
		return content, nil
	})
}
