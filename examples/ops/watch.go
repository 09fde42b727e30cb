package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/agcli-go/agcli"
)

func watchCommand() *agcli.Command {
	return &agcli.Command{
		Usage:   "watch <file>",
		Summary: "Stream the lines that are added to a file, until a signal or --timeout",
		Details: "Each line is a log event. The named events are watching, once the file is open; rotated and truncated, " +
			"before the lines of the new text; and cut, after a line of over 16 KiB, with its place in the file. " +
			"What was added before the end is still shown, for up to 2 seconds; unread then gives the place of the rest. " +
			"The file is read every 25 ms, so a line that is truncated away sooner is not seen.",
		Examples: []string{"watch app.log --timeout 30s"},
		Params:   map[string]agcli.Param{"file": {Help: "The log; its name is followed through rotation"}},
		Safety:   agcli.ReadOnly,
		Stream:   true,
		Only:     agcli.CLI, // a tool call has to end by itself
		Handler:  agcli.Func(watch),
	}
}

const (
	pollEvery = 25 * time.Millisecond
	linger    = time.Minute // how long a rotated file is kept open while nothing is added
	// drainTime is how long the files are still read after the end. It is well within
	// the five seconds that agcli waits for a handler.
	drainTime = 2 * time.Second
	drainStep = 64 << 10 // bytes that are read between looks at the clock
)

func watch(ctx context.Context, c *agcli.Call) (any, error) {
	w := &watcher{call: c, path: c.String("file"), buf: make([]byte, 1<<20)}
	if err := checkFile(c, &location{path: w.path}, 0); err != nil {
		return nil, err
	}
	first, err := openTail(c, w.path)
	if err != nil {
		return nil, err
	}
	w.tails = []*tail{first}
	defer func() {
		for _, t := range w.tails {
			t.close()
		}
	}()
	if err := first.skipToEnd(w.buf); err != nil {
		return nil, err
	}
	if err := c.Event("watching", place{Path: w.path, Offset: first.start}); err != nil {
		return nil, err
	}
	for ctx.Err() == nil {
		busy, err := w.poll()
		if err != nil {
			return nil, err
		}
		if !busy {
			select {
			case <-ctx.Done():
			case <-time.After(pollEvery):
			}
		}
	}
	return nil, cmp.Or(w.drain(time.Now().Add(drainTime)), ctx.Err())
}

// A watcher follows a name. It goes on reading the files that had the name
// before, because their writers may still have them open.
type watcher struct {
	call  *agcli.Call
	path  string
	buf   []byte
	tails []*tail // oldest first
	live  int     // the newest of them that was read
}

// poll reads a buffer of each file, oldest first, and reports whether more is waiting.
func (w *watcher) poll() (busy bool, err error) {
	if err := w.findNew(); err != nil {
		return false, err
	}
	for i, t := range w.tails {
		w.turnTo(i)
		if busy, err := t.read(w.buf); busy || err != nil {
			return busy, err
		}
	}
	if i := slices.IndexFunc(w.tails[:w.live], func(t *tail) bool { return time.Since(t.active) > linger }); i >= 0 {
		w.tails[i].close()
		w.tails, w.live = slices.Delete(w.tails, i, i+1), w.live-1
	}
	return false, nil
}

// turnTo announces a rotation, if the file with this index is read for the first time.
func (w *watcher) turnTo(i int) {
	if i <= w.live {
		return
	}
	w.tails[w.live].flush()
	w.tails[w.live].active = time.Now()
	w.live = i
	_ = w.call.Event("rotated", place{Path: w.path}) // a failed write ends the context
}

// drain reads what the files hold now, and does not wait for writers that go on.
// It announces what it has not read by the deadline.
func (w *watcher) drain(deadline time.Time) error {
	if err := w.findNew(); err != nil {
		return err
	}
	buf := w.buf[:min(len(w.buf), drainStep)]
	for i, t := range w.tails {
		w.turnTo(i)
		info, err := t.file.Stat()
		if err != nil {
			return err
		}
		// The first read is made in any case, since it also finds a truncation.
		for more := true; more; {
			busy, err := t.read(buf)
			if err != nil {
				return err
			}
			more = busy && t.offset < info.Size() && time.Now().Before(deadline)
			if busy && !more {
				t.abandon(info.Size())
			}
		}
	}
	return nil
}

// findNew opens the file that has the name now, once a writer has moved on to it.
func (w *watcher) findNew() error {
	known := func(info fs.FileInfo) bool {
		return slices.ContainsFunc(w.tails, func(t *tail) bool { return os.SameFile(t.info, info) })
	}
	info, err := os.Stat(w.path)
	if err == nil && info.Mode().IsRegular() && info.Size() > 0 && !known(info) {
		var t *tail
		if t, err = openTail(w.call, w.path); err == nil {
			w.tails = append(w.tails, t)
		}
	}
	if errors.Is(err, fs.ErrNotExist) { // in the middle of a rotation
		return nil
	}
	return err
}
