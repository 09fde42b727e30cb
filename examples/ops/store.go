package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agcli-go/agcli"
)

// A store is the state folder, as it was when it was opened:
//
//	releases/3/files         a copy of a deployed folder
//	releases/3/release.json  its record
//	current                  a link to the files of the live release
//	pending                  a link to those of one that is being made or deleted
//	lock                     held by the one process that may change all this
//
// A deploy takes effect in a single step, the renaming of pending to current.
// If its process dies before, readers skip that release and the next writer sweeps it.
// Each step is synced before the next, so the same holds after a power cut.
type store struct {
	home     string
	releases []release // newest first
	current  int       // a release's number, or 0
	next     int       // a number above all that are taken
	lock     *os.File
}

const recordName = "release.json"

type release struct {
	Tag      tag       `json:"tag"`
	Current  bool      `json:"current"`
	Previous tag       `json:"previous,omitempty" help:"The release that it replaced"`
	Deployed time.Time `json:"deployed,omitzero"`
	Source   string    `json:"source"`
	Files    int       `json:"files"`
	Bytes    int64     `json:"bytes"`

	number int
}

// opsHome returns the absolute path of the state folder.
func opsHome(getenv func(string) string) (string, error) {
	if dir := getenv("OPS_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", agcli.Errorf(agcli.ExitFailure, "there is no state folder: %w", err).WithFix("Set OPS_HOME.")
	}
	return filepath.Join(dir, ".ops"), nil
}

// readStore reads the store, and holds nothing open.
func readStore(getenv func(string) string) (*store, error) {
	home, err := opsHome(getenv)
	if err != nil {
		return nil, err
	}
	s := &store{home: home}
	return s, s.read()
}

// lockStore has a call that will change the store wait for other writers. It holds the
// lock from before the plan until the handler is done, so that the plan stays true.
func lockStore(next agcli.Func) agcli.Func {
	return func(ctx context.Context, c *agcli.Call) (any, error) {
		if c.Safety == agcli.ReadOnly || !c.Confirmed() {
			return next(ctx, c)
		}
		home, err := opsHome(c.Getenv)
		if err != nil {
			return nil, err
		}
		s := &store{home: home}
		defer s.close()
		if err := s.acquire(ctx); err != nil {
			return nil, err
		}
		if err := s.sweep(); errors.Is(err, errLeftover) { // no reason to hold up a deploy or a rollback
			c.Warn("%v", err)
		} else if err != nil {
			return nil, err
		}
		return next(ctx, c)
	}
}

func (s *store) close() {
	if s.lock != nil {
		s.lock.Close()
	}
}

func (s *store) acquire(ctx context.Context) (err error) {
	if err = os.MkdirAll(s.path("releases"), 0o755); err == nil {
		s.lock, err = os.OpenFile(s.path("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return fmt.Errorf("OPS_HOME can't be written: %w", err)
	}
	for {
		if locked, err := tryLock(s.lock); locked || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for another process to finish with %s: %w", s.home, context.Cause(ctx))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// read needs no lock, because it looks at the links after the folders.
func (s *store) read() error {
	entries, err := os.ReadDir(s.path("releases"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	pending, err := s.linked("pending")
	if err != nil {
		return err
	}
	if s.current, err = s.linked("current"); err != nil {
		return err
	}
	s.next = s.current + 1
	for _, entry := range entries {
		n, err := strconv.Atoi(entry.Name())
		if err != nil || n == pending {
			continue
		}
		s.next = max(s.next, n+1)
		record := s.path("releases", entry.Name(), recordName)
		data, err := os.ReadFile(record)
		if errors.Is(err, fs.ErrNotExist) { // just deleted, or not ours
			continue
		} else if err != nil {
			return err
		}
		r := release{number: n}
		if err := json.Unmarshal(data, &r); err != nil {
			return agcli.Errorf(agcli.ExitFailure, "%s is damaged: %w", record, err).WithFix("Repair or remove that file.")
		}
		r.Current = n == s.current
		s.releases = append(s.releases, r)
	}
	slices.SortFunc(s.releases, func(a, b release) int { return b.number - a.number })
	return nil
}

// live returns the current release, or the zero one.
func (s *store) live() release {
	if i := slices.IndexFunc(s.releases, func(r release) bool { return r.Current }); i >= 0 {
		return s.releases[i]
	}
	return release{}
}

// previous returns the release that the current one replaced. It is not always
// the next older one, which may have been rolled back itself.
func (s *store) previous() (release, bool) {
	r, ok := s.find(s.live().Previous)
	return r, ok && r.number < s.current // after a purge, a newer release can have its tag
}

func (s *store) find(t tag) (release, bool) {
	if i := slices.IndexFunc(s.releases, func(r release) bool { return strings.EqualFold(string(r.Tag), string(t)) }); i >= 0 {
		return s.releases[i], true
	}
	return release{}, false
}

// stage makes r the pending release, and has fill create and sync the folder of its files.
func (s *store) stage(r release, fill func(dir string) error) error {
	record, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := s.markPending(r); err != nil {
		return err
	}
	files := s.path(filesOf(r.number))
	dir := filepath.Dir(files)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, recordName), record, 0o644); err != nil {
		return err
	}
	if err := fill(files); err != nil {
		return err
	}
	return syncPaths(filepath.Join(dir, recordName), dir, s.path("releases"))
}

func (s *store) markPending(r release) error {
	if err := os.Symlink(filesOf(r.number), s.path("pending")); err != nil {
		return err
	}
	return syncPaths(s.home)
}

// commit makes the pending release the current one.
func (s *store) commit() error { return s.makeCurrent(s.path("pending")) }

func (s *store) makeCurrent(link string) error {
	if err := os.Rename(link, s.path("current")); err != nil {
		return err
	}
	if err := syncPaths(s.home); err != nil {
		return fmt.Errorf("the current release was switched, but a power cut could undo that: %w", err)
	}
	return nil
}

var errLeftover = errors.New("is no release any more, but has to be deleted by hand")

// sweep deletes the pending release, if there is one. A program that ran in it may
// have left files that can't be deleted. Without their record they are in nobody's way.
func (s *store) sweep() error {
	n, err := s.linked("pending")
	if n == 0 {
		return err
	}
	dir := s.path(filepath.Dir(filesOf(n)))
	if err = os.Remove(filepath.Join(dir, recordName)); err == nil {
		err = syncPaths(dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err = os.RemoveAll(dir); err != nil {
		err = fmt.Errorf("%s %w: %w", dir, errLeftover, err)
	}
	return cmp.Or(os.Remove(s.path("pending")), err)
}

func (s *store) remove(r release) error {
	if err := s.markPending(r); err != nil {
		return err
	}
	return s.sweep()
}

// syncPaths waits until files, or the entries of folders, are on the disk.
func syncPaths(paths ...string) error {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := cmp.Or(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// switchTo makes a finished release the current one.
func (s *store) switchTo(r release) error {
	if _, err := os.Stat(s.path(filesOf(r.number))); err != nil {
		return err
	}
	link := s.path("current.new")
	_ = os.Remove(link) // left by a process that died here; Symlink reports one that stays
	if err := os.Symlink(filesOf(r.number), link); err != nil {
		return err
	}
	return s.makeCurrent(link)
}

// linked returns the number of the release that a link leads to, or 0 if there is no link.
func (s *store) linked(name string) (int, error) {
	target, err := os.Readlink(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if errors.Is(err, fs.ErrPermission) {
		return 0, err
	}
	if n, _ := strconv.Atoi(filepath.Base(filepath.Dir(target))); n > 0 && target == filesOf(n) {
		return n, nil
	}
	return 0, agcli.Errorf(agcli.ExitConflict, "%s is not a link that ops made", s.path(name)).
		WithFix("Move it away, or set OPS_HOME to another folder.")
}

func (s *store) path(parts ...string) string { return filepath.Join(s.home, filepath.Join(parts...)) }

func filesOf(number int) string { return filepath.Join("releases", strconv.Itoa(number), "files") }
