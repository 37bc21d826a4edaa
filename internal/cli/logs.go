package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/patchbay-mcp/patchbay/internal/mcp"
)

func init() { register(groupUnderstand, (*app).logsCommand) }

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs NAME",
		Short: "Show what a server wrote to stderr, and why it ended",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := a.local(cmd.Context())
			if err != nil {
				return err
			}
			path, err := host.LogPath(args[0])
			if err != nil {
				return err
			}
			older, _ := os.ReadFile(path + ".old") // Most logs never grow so far.
			log := logReader{path: path}
			lines, err := log.more()
			if lines = string(older) + lines; err != nil {
				return err
			}
			if a.printLog(lines); follow {
				return a.followLog(cmd.Context(), &log)
			}
			if lines == "" {
				a.remark("%s has logged nothing.", args[0])
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing as the log grows")
	return cmd
}

func (a *app) printLog(lines string) {
	if a.json {
		a.printJSON(map[string][]string{"lines": strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' })})
	} else {
		a.stdout.data(lines)
	}
}

func (a *app) followLog(ctx context.Context, log *logReader) error {
	for !a.stdout.broken() {
		if err := mcp.Pause(ctx, 100*time.Millisecond); err != nil {
			return err
		}
		lines, err := log.more()
		if err != nil {
			return err
		} else if lines != "" {
			a.printLog(lines)
		}
	}
	return nil
}

// A logReader follows a log across its moves to NAME.old. It keeps no file open, which on Windows would block the move.
type logReader struct {
	path   string
	file   fs.FileInfo
	offset int64
}

func (l *logReader) more() (string, error) {
	var moved string
	if old, err := os.Stat(l.path + ".old"); err == nil && l.file != nil && os.SameFile(old, l.file) {
		moved, _ = l.readOn(l.path + ".old")
		l.file, l.offset = nil, 0
	}
	lines, err := l.readOn(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return moved + lines, err
}

func (l *logReader) readOn(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if l.file == nil || !os.SameFile(info, l.file) || info.Size() < l.offset {
		l.offset = 0
	}
	data, err := io.ReadAll(io.NewSectionReader(file, l.offset, info.Size()-l.offset))
	l.file, l.offset = info, l.offset+int64(len(data))
	return string(data), err
}
