package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agcli-go/agcli"
)

// A location is a file or folder that a caller named and may read. Every command
// that takes a path reads through one.
//
// Its methods take a name below it, or "." for the location itself. That makes it
// an [fs.FS], but one that also takes names which are not UTF-8.
type location struct {
	path string // as the caller gave it

	// Over MCP, it is name inside root. On the command line, root is nil.
	root *os.Root
	name string
}

// locate returns the location of a path. A command line reaches what its user can.
// An MCP client reaches only the operator's folders, also by way of links.
func locate(c *agcli.Call, path string) (*location, error) {
	if path == "" {
		return nil, &fs.PathError{Op: "stat", Path: path, Err: syscall.ENOENT}
	}
	if c.Surface != agcli.MCP {
		return &location{path: path}, nil
	}
	wd, err := workingDirectory()
	if err != nil {
		return nil, err
	}
	allowed := operatorFolders(c, wd)
	// The path is judged first as it is written, so that the answer for one outside
	// does not tell whether it exists. A .. in it therefore undoes the name before it.
	absolute := from(wd, path)
	dir, name, inside := allowed.holding(absolute)
	if inside {
		// An os.Root would refuse a link that is absolute or leads to another of the folders.
		if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
			dir, name, inside = allowed.holding(resolved)
		}
	}
	if !inside {
		return nil, allowed.refuse(path)
	}
	// From here on the root keeps the caller inside, even if a link changes.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	// The refusal of a link that leads out is the only error that is not the system's.
	if _, err := root.Stat(name); err != nil && !errors.As(err, new(syscall.Errno)) {
		root.Close()
		return nil, allowed.refuse(path)
	}
	return &location{path: path, root: root, name: name}, nil
}

// workingDirectory returns the working directory without links, so that .. leads to its real parent.
func workingDirectory() (string, error) {
	wd, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(wd)
}

// from returns a path as an absolute and clean one. If it is relative, it starts from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (l *location) close() {
	if l.root != nil {
		l.root.Close()
	}
}

// resolved returns the location's absolute path without links.
func (l *location) resolved() (string, error) {
	if l.root != nil {
		return filepath.Join(l.root.Name(), l.name), nil
	}
	if filepath.IsAbs(l.path) {
		return filepath.EvalSymlinks(l.path)
	}
	wd, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(wd + string(filepath.Separator) + l.path) // Join would take .. to undo a link.
}

// Open opens a file for reading.
func (l *location) Open(below string) (fs.File, error) {
	f, err := l.open(below)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (l *location) open(below string) (*os.File, error) {
	return access(l, below, os.Open, (*os.Root).Open)
}

// Stat describes a file, or the one that a link leads to.
func (l *location) Stat(below string) (fs.FileInfo, error) {
	return access(l, below, os.Stat, (*os.Root).Stat)
}

func (l *location) readlink(below string) (string, error) {
	return access(l, below, os.Readlink, (*os.Root).Readlink)
}

// access applies an operation, in the one of its two forms that the location needs.
// An error names the file as the caller would.
func access[T any](l *location, below string, anywhere func(string) (T, error), inRoot func(*os.Root, string) (T, error)) (T, error) {
	path := l.path
	if below != "." {
		path = strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator) + filepath.FromSlash(below)
	}
	if l.root == nil {
		return anywhere(path)
	}
	value, err := inRoot(l.root, filepath.Join(l.name, below))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = path
	}
	return value, err
}
