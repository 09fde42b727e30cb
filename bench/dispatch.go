package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/agcli-go/agcli/bench/internal/work"
)

// batch is how long one sample repeats its work: long enough to pay for its own garbage.
const batch = 40 * time.Millisecond

// dispatchRows times building the tree and serving one call, in this process.
func dispatchRows(_ *lab, pairs int) (rows []row, err error) {
	for _, commands := range []int{work.Own, 1000} {
		more := work.Flat(commands)
		for _, f := range frameworks {
			output, _ := f.call(more, reading.line)
			if err := reading.check(f.name, output); err != nil {
				return nil, err
			}
		}
		times, _ := interleave(len(frameworks), pairs, func(i int) (float64, error) {
			return repeat(dispatcher(frameworks[i], more)), nil
		})
		faster := over(times[cobra], times[ours])
		r := row{measure: fmt.Sprintf("Build the tree and dispatch, in process, %s commands", commas(commands))}
		for i, f := range frameworks {
			allocations := int(testing.AllocsPerRun(3, dispatcher(f, more)))
			r.add(f.name, fmt.Sprintf("%s, %s allocations", duration(median(times[i])), commas(allocations)))
		}
		r.agcli = faster.withInterval() + " cobra's speed; " + r.agcli
		rows = append(rows, r)
	}
	return rows, nil
}

func dispatcher(f framework, more []work.Spec) func() {
	args := strings.Fields(reading.line)
	return func() { f.run(context.Background(), more, args, io.Discard, io.Discard) }
}

// repeat returns the mean seconds that f takes during one batch.
func repeat(f func()) float64 {
	runtime.GC() // of the contender before
	start, done := time.Now(), 0
	for n := 1; time.Since(start) < batch; n = min(2*n, 16) {
		for range n {
			f()
		}
		done += n
	}
	return time.Since(start).Seconds() / float64(done)
}
