package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/bench/internal/withagcli"
	"github.com/agcli-go/agcli/bench/internal/withbare"
	"github.com/agcli-go/agcli/bench/internal/withcobra"
	"github.com/agcli-go/agcli/bench/internal/withkong"
	"github.com/agcli-go/agcli/bench/internal/withurfave"
	"github.com/agcli-go/agcli/bench/internal/work"
)

// A framework is one way in which the tool and hello are written.
type framework struct {
	name        string
	tool, hello string // main packages
	run         func(ctx context.Context, more []work.Spec, args []string, stdout, stderr io.Writer) int
}

// Indexes of frameworks.
const (
	bare = iota
	cobra
	urfave
	kong
	ours
)

var frameworks = []framework{
	bare:   {"bare Go", "./cmd/tool-bare", "./cmd/hello-bare", withbare.Run},
	cobra:  {"cobra", "./cmd/tool-cobra", "./cmd/hello-cobra", withcobra.Run},
	urfave: {"urfave/cli", "./cmd/tool-urfave", "./cmd/hello-urfave", withurfave.Run},
	kong:   {"kong", "./cmd/tool-kong", "./cmd/hello-kong", withkong.Run},
	ours:   {"agcli", "./cmd/tool-agcli", "github.com/agcli-go/agcli/examples/hello", withagcli.Run},
}

// call runs the tool in this process, and returns all that it printed.
func (f framework) call(more []work.Spec, line string) (output string, status int) {
	var out bytes.Buffer
	status = f.run(context.Background(), more, strings.Fields(line), &out, &out)
	return out.String(), status
}

// A lab builds binaries, all in the same way.
type lab struct {
	dir   string
	env   []string
	flags []string
	// longList is the number of rows that a query is timed on.
	longList int
}

func newLab(dir string) (*lab, error) {
	dir, err := filepath.Abs(dir)
	// With cgo, a program that imports net, as cobra does, would be linked dynamically and start later.
	return &lab{dir, []string{"CGO_ENABLED=0"}, []string{"-trimpath", "-ldflags=-s -w"}, 1_000_000}, err
}

// tools builds the tool with that many commands in each framework.
func (l *lab) tools(commands int) ([]string, error) {
	var packages []string
	for _, f := range frameworks {
		packages = append(packages, f.tool)
	}
	return l.build(commands, packages...)
}

func (l *lab) hellos() ([]string, error) {
	var packages []string
	for _, f := range frameworks {
		packages = append(packages, f.hello)
	}
	return l.build(work.Own, packages...)
}

// build compiles main packages, with work.More filled up to that many commands,
// and returns the paths of the binaries.
func (l *lab) build(commands int, packages ...string) ([]string, error) {
	dir := filepath.Join(l.dir, fmt.Sprint(commands))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	args := append([]string{"build", "-buildvcs=false", "-o", dir}, l.flags...)
	if commands > work.Own {
		overlay, err := writeOverlay(dir, work.Flat(commands))
		if err != nil {
			return nil, err
		}
		args = append(args, "-overlay", overlay)
	}
	cmd := exec.Command("go", append(args, packages...)...)
	cmd.Env = append(os.Environ(), l.env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build, which must run in the bench folder: %w\n%s", err, out)
	}
	binaries := make([]string, len(packages))
	for i, pkg := range packages {
		binaries[i] = filepath.Join(dir, path.Base(pkg))
		if runtime.GOOS == "windows" {
			binaries[i] += ".exe"
		}
	}
	return binaries, nil
}

func writeOverlay(dir string, specs []work.Spec) (string, error) {
	table := strings.ReplaceAll(fmt.Sprintf("%#v", specs), "work.Spec", "Spec")
	source, overlay := filepath.Join(dir, "more.go.txt"), filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(source, []byte("package work\n\nvar More = "+table+"\n"), 0o644); err != nil {
		return "", err
	}
	config, err := json.Marshal(map[string]any{"Replace": map[string]string{"internal/work/more.go": source}})
	if err != nil {
		return "", err
	}
	return overlay, os.WriteFile(overlay, config, 0o644)
}

// lastJSON returns the last line of an output if that is a JSON object.
func lastJSON(output string) gjson.Result {
	output = strings.TrimSpace(output)
	line := output[strings.LastIndexByte(output, '\n')+1:]
	if !strings.HasPrefix(line, "{") || !json.Valid([]byte(line)) {
		return gjson.Result{}
	}
	return gjson.Parse(line)
}

// resultOf returns what a handler answered, out of its envelope if it has one.
func resultOf(output string) gjson.Result {
	last := lastJSON(output)
	if last.Get("ok").Exists() {
		return last.Get("result")
	}
	return last
}

// A call is a valid command line with its result. What is timed is also
// checked, since a program that fails is quick.
type call struct{ line, result string }

var (
	reading = call{"release list --limit 3", `{"limit":3}`}
	writing = call{"release deploy api prod --tag v2 --force", `{"service":"api","env":"prod","tag":"v2","force":true,"signed":false}`}
)

func (c call) check(who, output string) error {
	if resultOf(output).Raw != c.result {
		return fmt.Errorf("%s answered %q with %q, not %s", who, c.line, output, c.result)
	}
	return nil
}
