package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/agcli-go/agcli/bench/internal/work"
)

// benchProfiles gives the timed call its flag, and has keys of other commands, which every call checks too.
const benchProfiles = `version = 1
profile = "prod"

[profiles.prod]
release.list.limit = 3
release.deploy.tag = "v2"
release.deploy.otp = { command = ["op", "read", "op://ops/otp"] }
tail.lines = 10

[profiles.dev]
release.deploy.force = true
`

// configRows times what package config adds to a whole process, without a file and with one.
func configRows(l *lab, pairs int) (rows []row, err error) {
	binaries, err := l.build(work.Own, frameworks[ours].tool, "./cmd/tool-config")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(l.dir, "config.toml")
	if err := os.WriteFile(path, []byte(benchProfiles), 0o600); err != nil {
		return nil, err
	}
	const variable = "TOOL_CONFIG"
	defer os.Unsetenv(variable)
	for _, c := range []struct {
		kind, path string
		call       call
	}{
		{"no file", os.DevNull, reading},
		{"a profile of four keys", path, call{"release list", reading.result}},
	} {
		if err := os.Setenv(variable, c.path); err != nil {
			return nil, err
		}
		calls := []call{reading, c.call}
		times, err := interleave(len(binaries), pairs, func(i int) (float64, error) { return timeProcess(binaries[i], calls[i]) })
		if err != nil {
			return nil, err
		}
		added := make([]float64, pairs)
		for round := range added {
			added[round] = 1000 * (times[1][round] - times[0][round])
		}
		r := row{
			measure: "Process start, added by `config`, with " + c.kind,
			agcli:   fmt.Sprintf("%.2f ms; %s", median(added), over(times[1], times[0]).withInterval()),
			target:  "≤ 0.3 ms",
			holds:   median(added) <= 0.3,
		}
		r.add("without `config`", duration(median(times[0])))
		rows = append(rows, r)
	}
	return rows, nil
}
