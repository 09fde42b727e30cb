package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/agcli-go/agcli/bench/internal/work"
)

const (
	fileSize      = 1 << 30
	maxFileMemory = 30e6
)

// fileRows measures the peak memory of a process that returns a large file, for each place that it can go to.
func fileRows(l *lab, _ int) ([]row, error) {
	binaries, err := l.build(work.Own, "./cmd/download")
	if err != nil {
		return nil, err
	}
	want, err := digestOf(io.LimitReader(rand.NewChaCha8([32]byte{}), fileSize))
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, way := range []struct{ label, output string }{{"`--output`", "out"}, {"standard output", "-"}, {"a private file", ""}} {
		peak, digest, err := download(binaries[0], l.dir, way.output)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", way.label, err)
		}
		if digest != want {
			return nil, fmt.Errorf("%s got other bytes than the handler gave", way.label)
		}
		r := row{measure: "Peak memory for a 1 GiB file result, to " + way.label, agcli: "measured on Linux only"}
		if peak > 0 {
			r.agcli = fmt.Sprintf("%.1f MB", peak/1e6)
			r.target = "< 30 MB"
			r.holds = peak < maxFileMemory
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// download runs cmd/download once, in a new folder under dir. It returns the peak
// memory in bytes, and the digest of what arrived.
func download(binary, dir, output string) (peak float64, digest string, err error) {
	dir, err = os.MkdirTemp(dir, "file")
	if err != nil {
		return 0, "", err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "stdout")
	stdout, err := os.Create(path)
	if err != nil {
		return 0, "", err
	}
	defer stdout.Close()

	var stderr bytes.Buffer
	cmd := exec.Command(binary, "get", strconv.Itoa(fileSize))
	if output != "" {
		cmd.Args = append(cmd.Args, "--output", output)
	}
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "TMPDIR="+dir)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if err := cmd.Run(); err != nil {
		return 0, "", fmt.Errorf("%w: %s", err, &stderr)
	}
	peak, err = strconv.ParseFloat(stderr.String(), 64)
	if err != nil {
		return 0, "", err
	}

	if output != "-" {
		envelope, err := os.ReadFile(path)
		if err != nil {
			return 0, "", err
		}
		path = resultOf(string(envelope)).Get("path").Str
	}
	arrived, err := os.Open(path)
	if err != nil {
		return 0, "", err
	}
	defer arrived.Close()
	digest, err = digestOf(arrived)
	return peak, digest, err
}

func digestOf(r io.Reader) (string, error) {
	h := sha256.New()
	_, err := io.Copy(h, r)
	return string(h.Sum(nil)), err
}
