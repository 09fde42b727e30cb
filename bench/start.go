package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/agcli-go/agcli/bench/internal/work"
)

// startRows times whole processes. A call that writes has a row of its own:
// before one, agcli waits until it is sure to catch signals.
func startRows(l *lab, pairs int) (rows []row, err error) {
	for _, c := range []struct {
		commands int
		call     call
		kind     string
	}{
		{work.Own, reading, ""},
		{work.Own, writing, ", a call that writes"},
		{1000, reading, ""},
	} {
		binaries, err := l.tools(c.commands)
		if err != nil {
			return nil, err
		}
		times, err := interleave(len(binaries), pairs, func(i int) (float64, error) { return timeProcess(binaries[i], c.call) })
		if err != nil {
			return nil, err
		}
		overBare, overCobra := over(times[ours], times[bare]), over(times[ours], times[cobra])
		r := row{
			measure: fmt.Sprintf("Process start, %s commands%s, over bare Go", commas(c.commands), c.kind),
			agcli:   fmt.Sprintf("%s; %v cobra's", overBare.withInterval(), overCobra),
			target:  "no slower than cobra",
			holds:   overCobra.median <= 1,
		}
		r.add(frameworks[bare].name, duration(median(times[bare])))
		for i := cobra; i < ours; i++ {
			r.add(frameworks[i].name, over(times[i], times[bare]).String())
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// timeProcess returns the seconds from start to exit. The output goes to a
// pipe, as it does under an agent, and is small enough to be read afterwards.
func timeProcess(binary string, c call) (float64, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	cmd := exec.Command(binary, strings.Fields(c.line)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdin, w, w, os.Environ()
	start := time.Now()
	err = cmd.Run()
	elapsed := time.Since(start)
	w.Close()
	output, readErr := io.ReadAll(r)
	if err := errors.Join(err, readErr); err != nil {
		return 0, fmt.Errorf("%s: %w: %s", binary, err, output)
	}
	return elapsed.Seconds(), c.check(binary, string(output))
}

func sizeRows(l *lab, _ int) ([]row, error) {
	binaries, err := l.hellos()
	if err != nil {
		return nil, err
	}
	r := row{measure: "Stripped hello binary"}
	for i, binary := range binaries {
		if _, err := timeProcess(binary, call{"greet Ada --loud", `{"hello":"Ada","loud":true}`}); err != nil {
			return nil, err
		}
		info, err := os.Stat(binary)
		if err != nil {
			return nil, err
		}
		r.add(frameworks[i].name, fmt.Sprintf("%.2f MB", float64(info.Size())/1e6))
	}
	return []row{r}, nil
}
