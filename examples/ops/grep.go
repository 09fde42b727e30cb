package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/agcli-go/agcli"
)

const grepUsage = "grep [-E|-F] [-i] [-v] [-n] [-c] [-h] [-a] <pattern> [path...]"

func grepCommand() *agcli.Command {
	return &agcli.Command{
		Usage:   grepUsage,
		Summary: "Print the lines that match a pattern, as grep does",
		Details: "Reads standard input without a path, or for -. Exits 0 if a line matched, 1 if none did and 2 after an error. " +
			"Patterns are grep's, without back-references. Words have the letters of any script, unless the locale is C or POSIX. " +
			"Classes such as [:alpha:] are ASCII.",
		Examples: []string{"grep -n TODO main.go", "grep -Eic 'error|fatal' app.log"},
		Safety:   agcli.ReadOnly,
		Handler:  agcli.Raw(grep),
	}
}

// grep returns as soon as ctx ends, though a read of a pipe or terminal can't be interrupted.
func grep(ctx context.Context, c *agcli.Call, args []string) int {
	done := make(chan int, 1)
	go func() { done <- runGrep(ctx, c, args) }()
	select {
	case status := <-done:
		if ctx.Err() == nil {
			return status
		}
	case <-ctx.Done():
	}
	if exit := agcli.ExitOf(context.Cause(ctx)); exit != agcli.ExitFailure {
		return int(exit) // of the signal or the deadline
	}
	return 2 // as after a failed write, since 1 means that nothing matched
}

var grepOptions = map[string]rune{
	"--extended-regexp": 'E', "--fixed-strings": 'F', "--ignore-case": 'i', "--invert-match": 'v',
	"--line-number": 'n', "--count": 'c', "--no-filename": 'h', "--text": 'a', "--help": '?',
}

// parseGrep sorts args into options, by letter, and operands.
func parseGrep(args []string) (on map[rune]bool, operands []string, err error) {
	on = map[rune]bool{}
	for i, arg := range args {
		switch {
		case arg == "--":
			return on, append(operands, args[i+1:]...), nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
		case grepOptions[arg] != 0:
			on[grepOptions[arg]] = true
		case strings.Trim(arg[1:], "EFivncha") == "":
			for _, letter := range arg[1:] {
				on[letter] = true
			}
		default:
			return nil, nil, fmt.Errorf("unknown option %q; put -- before a pattern that starts with a dash", arg)
		}
	}
	return on, operands, nil
}

func runGrep(ctx context.Context, c *agcli.Call, args []string) int {
	std := c.IO
	g := grepper{IO: std, call: c, out: bufio.NewWriter(std.Stdout)}
	var operands []string
	var err error
	switch g.on, operands, err = parseGrep(args); {
	case err != nil:
	case g.on['?']:
		fmt.Fprintln(std.Stdout, "Usage: ops", grepUsage)
		return 0
	case len(operands) == 0:
		err = errors.New("no pattern")
	case g.on['E'] && g.on['F']:
		err = errors.New("-E and -F exclude each other")
	default:
		g.match, err = compile(operands[0], g.on['E'], g.on['F'], g.on['i'], wordCharsOf(c.Getenv))
	}
	if err != nil {
		fmt.Fprintf(std.Stderr, "grep: %v\nUsage: ops %s\n", err, grepUsage)
		return 2
	}

	paths := operands[1:]
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	g.on['h'] = g.on['h'] || len(paths) == 1
	for _, path := range paths {
		g.file(ctx, path)
		if ctx.Err() != nil || g.out.Flush() != nil { // agcli reports a failed write
			return 2
		}
	}
	switch {
	case g.failed:
		return 2
	case g.matched:
		return 0
	}
	return 1
}

type grepper struct {
	agcli.IO
	call  *agcli.Call
	out   *bufio.Writer
	on    map[rune]bool
	match func(line []byte) bool

	matched, failed bool
}

func (g *grepper) file(ctx context.Context, path string) {
	if path == "-" {
		g.search(ctx, "(standard input)", g.Stdin)
		return
	}
	at, err := locate(g.call, path)
	if err != nil {
		g.fail(path, err)
		return
	}
	defer at.close()
	f, err := at.open(".")
	if err != nil {
		g.fail(path, err)
		return
	}
	defer f.Close()
	g.search(ctx, path, f)
}

func (g *grepper) search(ctx context.Context, name string, r io.Reader) {
	if !g.on['c'] && sameFile(r, g.Stdout) { // it would grow without end
		g.fail(name, errors.New("input file is also the output"))
		return
	}
	prefix := name + ":"
	if g.on['h'] {
		prefix = ""
	}
	in := &grepInput{ctx: ctx, r: r, out: g.out, text: g.on['a']}
	lines := bufio.NewReaderSize(in, 96<<10) // as far as GNU grep looks ahead for a NUL
	count, invert := 0, g.on['v']
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if err != nil && err != io.EOF {
			if ctx.Err() != nil {
				return
			}
			g.fail(name, err)
			break
		}
		if text := bytes.TrimSuffix(line, []byte("\n")); len(line) > 0 && g.match(text) != invert {
			g.matched = true
			switch count++; {
			case g.on['c']:
			case in.binary:
				fmt.Fprintf(g.Stderr, "grep: %s: binary file matches\n", name)
				return
			case g.on['n']:
				fmt.Fprintf(g.out, "%s%d:%s\n", prefix, number, text)
			default:
				fmt.Fprintf(g.out, "%s%s\n", prefix, text)
			}
		}
		if err == io.EOF {
			break
		}
	}
	if g.on['c'] {
		fmt.Fprintf(g.out, "%s%d\n", prefix, count)
	}
}

func (g *grepper) fail(name string, err error) {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	fmt.Fprintf(g.Stderr, "grep: %s: %v\n", name, err)
	g.failed = true
}

// sameFile reports whether two streams are one regular file.
func sameFile(a, b any) bool {
	stat := func(stream any) (info fs.FileInfo) {
		if f, ok := stream.(interface{ Stat() (fs.FileInfo, error) }); ok {
			info, _ = f.Stat() // nil is no file
		}
		return info
	}
	info := stat(a)
	return os.SameFile(info, stat(b)) && info.Mode().IsRegular()
}

// A grepInput flushes the matches so far before each read, which may block. As
// in GNU grep, a NUL ends a line and makes the input binary, unless text is set.
type grepInput struct {
	ctx          context.Context
	r            io.Reader
	out          *bufio.Writer
	text, binary bool
}

func (in *grepInput) Read(p []byte) (int, error) {
	if in.ctx.Err() == nil {
		_ = in.out.Flush() // a failed write ends ctx
	}
	n, err := in.r.Read(p)
	if in.ctx.Err() != nil {
		return 0, in.ctx.Err()
	}
	if !in.text && bytes.IndexByte(p[:n], 0) >= 0 {
		in.binary = true
		copy(p, bytes.ReplaceAll(p[:n], []byte{0}, []byte("\n")))
	}
	return n, err
}
