package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agcli-go/agcli"
)

// A tree is what a deploy copies.
type tree struct {
	source  *location
	root    string // absolute, without links
	entries []entry
	files   int
	bytes   int64
}

type entry struct {
	path   string // below root
	mode   fs.FileMode
	target string // of a link
	// size and modified are set for a regular file.
	size     int64
	modified time.Time
}

// fingerprint returns a digest of the entries, without the contents of files.
func (t *tree) fingerprint() string {
	sum := sha256.New()
	for _, e := range t.entries {
		fmt.Fprintf(sum, "%q %v %q %d %v\n", e.path, e.mode, e.target, e.size, e.modified.UTC())
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
}

// scan lists what is in source, except for the state folder home.
func scan(ctx context.Context, c *agcli.Call, source *location, home string) (*tree, error) {
	root, err := source.resolved()
	if err != nil {
		return nil, err
	}
	t := &tree{source: source, root: root}
	state, _ := os.Stat(home) // nil in a plan before the first deploy
	err = fs.WalkDir(source, ".", func(below string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		e := entry{path: filepath.FromSlash(below), mode: info.Mode()}
		switch {
		case os.SameFile(info, state) && below == ".":
			return agcli.Errorf(agcli.ExitUsage, "%s is the state folder", root).WithFix("Name another folder, or change OPS_HOME.")
		case os.SameFile(info, state):
			c.Warn("%s is left out: it is the state folder", e.path)
			return fs.SkipDir
		case e.mode.IsRegular():
			e.size = info.Size()
			e.modified = info.ModTime()
			t.files++
			t.bytes += e.size
		case e.mode.Type() == fs.ModeSymlink:
			if e.target, err = t.relink(c, e.path); err != nil {
				return err
			}
			if filepath.IsAbs(e.target) {
				c.Warn("%s is a link to %s, which is outside the release", e.path, e.target)
			}
		case !e.mode.IsDir():
			c.Warn("%s is left out: it is not a file, folder or link", e.path)
			return nil
		}
		if e.mode.IsRegular() && e.mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			c.Warn("%s loses its setuid or setgid bit: the copy may have another owner", e.path)
		}
		t.entries = append(t.entries, e)
		return ctx.Err()
	})
	if err == nil && t.files == 0 {
		c.Warn("%s holds no files", root)
	}
	return t, err
}

// relink returns the target for the copy of a link: relative if it leads into
// the tree, so that it leads into the copy, and absolute if it leads out.
// The caller must be allowed to read what it leads to, since a release is served.
func (t *tree) relink(c *agcli.Call, below string) (string, error) {
	link := filepath.Join(t.root, below)
	end, err := locate(c, link)
	if err != nil {
		return "", err
	}
	end.close()
	target, err := t.source.readlink(below)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(target) {
		if from, _ := filepath.Rel(t.root, filepath.Dir(link)); filepath.IsLocal(filepath.Join(from, target)) {
			return target, nil
		}
		target = filepath.Join(filepath.Dir(link), target)
	}
	resolved, err := filepath.EvalSymlinks(target)
	if err != nil { // it dangles
		resolved = target
	}
	if inside, _ := filepath.Rel(t.root, resolved); filepath.IsLocal(inside) {
		return filepath.Rel(filepath.Dir(link), resolved)
	}
	return target, nil
}

// copy creates dir as a copy of the tree, syncs it, and reports its progress.
func (t *tree) copy(ctx context.Context, c *agcli.Call, dir string) (err error) {
	synced := &syncer{slots: make(chan struct{}, 64)}
	defer func() { err = cmp.Or(err, synced.wait()) }()
	var copied int64
	advance := func(n int64) error {
		copied += n
		percent := 100 * float64(copied) / float64(max(1, t.bytes))
		_ = c.Progress("copy", percent, fmt.Sprintf("%d of %d bytes", copied, t.bytes)) // a failed write ends ctx
		return ctx.Err()
	}
	for _, e := range t.entries {
		var err error
		switch to := filepath.Join(dir, e.path); {
		case e.mode.IsRegular():
			err = t.copyFile(to, e, advance, synced)
		case e.mode.IsDir():
			if err = os.Mkdir(to, 0o700); err == nil {
				err = os.Chmod(to, e.mode&(fs.ModePerm|fs.ModeSticky)|0o700) // its owner has to fill it, and to purge it
			}
		default:
			err = os.Symlink(e.target, to)
		}
		if err != nil {
			return err
		}
	}
	for _, e := range t.entries { // the folders, now that they are full
		if e.mode.IsDir() && ctx.Err() == nil {
			f, err := os.Open(filepath.Join(dir, e.path))
			if err != nil {
				return err
			}
			synced.close(f)
		}
	}
	return ctx.Err()
}

// A syncer syncs and closes many files at once, which lets the disk batch the work.
type syncer struct {
	slots  chan struct{}
	group  sync.WaitGroup
	failed sync.Once
	err    error
}

func (s *syncer) close(f *os.File) {
	s.slots <- struct{}{}
	s.group.Go(func() {
		if err := cmp.Or(f.Sync(), f.Close()); err != nil {
			s.failed.Do(func() { s.err = err })
		}
		<-s.slots
	})
}

func (s *syncer) wait() error {
	s.group.Wait()
	return s.err
}

func (t *tree) copyFile(to string, e entry, advance func(bytes int64) error, synced *syncer) (err error) {
	src, err := t.source.open(e.path)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			dst.Close()
		} else {
			synced.close(dst)
		}
	}()
	for done := false; !done; {
		n, err := io.CopyN(dst, src, 4<<20)
		if done = errors.Is(err, io.EOF); err != nil && !done {
			return err
		}
		if err := advance(n); err != nil {
			return err
		}
	}
	return dst.Chmod(e.mode.Perm())
}
