package spill

import (
	"bytes"
	"errors"
	"os"
)

// heldSize is how much a Spool keeps in memory before it writes to a file.
const heldSize = 64 << 10

// A Spool keeps a copy of what is written to it, in case that is needed. It
// reports a failure only then.
type Spool struct {
	// App is the name of the app, whose folder gets the file.
	App string
	// Limit is the most bytes that are worth keeping. Zero is no limit.
	Limit int

	size int
	held bytes.Buffer
	file *os.File
	err  error
}

func (s *Spool) Write(p []byte) (int, error) {
	s.size += len(p)
	if s.overLimit() {
		return len(p), nil
	}
	s.held.Write(p)
	if s.held.Len() > heldSize {
		s.flush()
	}
	return len(p), nil
}

func (s *Spool) overLimit() bool { return s.Limit > 0 && s.size > s.Limit }

func (s *Spool) flush() {
	if s.file == nil && s.err == nil {
		s.file, s.err = create(s.App, prefix+"*.log")
	}
	if s.err == nil {
		_, s.err = s.held.WriteTo(s.file)
	}
	s.held.Reset()
}

// Keep returns the path of the copy, or "" if it is over the limit.
func (s *Spool) Keep() (string, error) {
	if s.overLimit() {
		s.Discard()
		return "", nil
	}
	s.flush()
	if s.file == nil {
		return "", s.err
	}
	if err := errors.Join(s.err, s.file.Close()); err != nil {
		s.Discard()
		return "", err
	}
	Sweep(s.file.Name())
	return s.file.Name(), nil
}

// Discard removes the copy.
func (s *Spool) Discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name()) // If that fails, a later sweep does it.
	}
}
