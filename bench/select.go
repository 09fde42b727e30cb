package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/bench/internal/work"
)

const selectedRows = 100_000

// A cost is what cmd/project reports: its time, and its peak of memory beyond the rows.
type cost struct{ Seconds, Bytes float64 }

// selectRows measures --select id,name --full on rows of eight fields.
func selectRows(l *lab, pairs int) (rows []row, err error) {
	binaries, err := l.build(work.Own, "./cmd/project")
	if err != nil {
		return nil, err
	}
	const marshal, walk = 0, 1
	ways := []struct{ name, label, rows string }{
		marshal: {name: "marshal"},
		walk:    {name: "walk"},
		{"slice", "a slice", "result"},
		{"paged", "a paged list", "result.items"},
	}
	outputs := make([]bytes.Buffer, len(ways))
	for i, way := range ways {
		if _, err := project(binaries[0], way.name, selectedRows, &outputs[i]); err != nil {
			return nil, err
		}
		if way.rows != "" && gjson.GetBytes(outputs[i].Bytes(), way.rows).Raw != outputs[walk].String() {
			return nil, fmt.Errorf("%s kept other rows than the plain walk: %.200s", way.name, &outputs[i])
		}
	}
	encoded := float64(outputs[marshal].Len())

	costs, err := interleave(len(ways), pairs, func(i int) (cost, error) { return project(binaries[0], ways[i].name, selectedRows, nil) })
	if err != nil {
		return nil, err
	}
	times, peaks := make([][]float64, len(ways)), make([]float64, len(ways))
	for i := range ways {
		var sizes []float64
		for _, c := range costs[i] {
			times[i], sizes = append(times[i], c.Seconds), append(sizes, c.Bytes)
		}
		peaks[i] = median(sizes) / encoded
	}
	for i := walk + 1; i < len(ways); i++ {
		slower := over(times[i], times[marshal])
		rows = append(rows, row{
			measure: fmt.Sprintf("`--select` of 2 fields on %s rows, %s, over `json.Marshal` alone", commas(selectedRows), ways[i].label),
			agcli:   slower.withInterval(),
			peers:   []string{"`json.Marshal` " + duration(median(times[marshal])), "plain gjson walk " + over(times[walk], times[marshal]).String()},
			target:  "≤ 1.5×", holds: slower.median <= 1.5,
		})
		memory := row{measure: fmt.Sprintf("Its peak memory beyond the rows, over the encoded %.1f MB", encoded/1e6), agcli: "measured on Linux only"}
		if peaks[i] > 0 {
			memory.agcli, memory.target, memory.holds = fmt.Sprintf("%.2f×", peaks[i]), "≤ 3×", peaks[i] <= 3
			memory.peers = []string{fmt.Sprintf("`json.Marshal` %.2f×", peaks[marshal]), fmt.Sprintf("plain gjson walk %.2f×", peaks[walk])}
		}
		rows = append(rows, memory)
	}
	return rows, nil
}

// project runs cmd/project once. With a nil stdout the rows go to the null device.
func project(binary, way string, rows int, stdout io.Writer) (c cost, err error) {
	var stderr bytes.Buffer
	cmd := exec.Command(binary, way, strconv.Itoa(rows))
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if err := cmd.Run(); err != nil {
		return c, fmt.Errorf("project %s: %w: %s", way, err, &stderr)
	}
	err = json.Unmarshal(stderr.Bytes(), &c)
	return c, err
}
