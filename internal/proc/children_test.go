//go:build linux

package proc

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/testenv"
)

func shell(t *testing.T, script string) *exec.Cmd {
	return exec.Command(testenv.Program(t, "sh"), "-c", script)
}

// leave runs a script that starts a process in the background, and returns the id of that.
func leave(ctx context.Context, t *testing.T, children *Children, command string) int {
	var out strings.Builder
	status, err := children.Run(ctx, Child{Cmd: shell(t, command+" >/dev/null & echo $!"), Stdout: &out})
	require.NoError(t, err)
	require.Zero(t, status)
	id, err := strconv.Atoi(strings.TrimSpace(out.String()))
	require.NoError(t, err)
	return id
}

func alive(id int) bool {
	_, ok := readStat(id)
	return ok
}

func TestOnlyTheTreesOfAnEndedContextEnd(t *testing.T) {
	testenv.Program(t, "setsid")
	var children Children
	ctx, cancel := context.WithCancel(t.Context())
	ended := []int{leave(ctx, t, &children, "setsid sleep 300"), leave(ctx, t, &children, "env -i sleep 300")}
	spared := leave(context.WithoutCancel(ctx), t, &children, "sleep 300")
	cancel()
	assert.False(t, children.Close())
	assert.False(t, slices.ContainsFunc(ended, alive))
	require.True(t, alive(spared))
	require.NoError(t, syscall.Kill(spared, syscall.SIGKILL))
}

func TestCloseEndsAChildThatStillRuns(t *testing.T) {
	var children Children
	r, w := io.Pipe()
	cmd := shell(t, "trap '' TERM; echo; sleep 300")
	status := make(chan int)
	go func() {
		n, _ := children.Run(context.Background(), Child{Cmd: cmd, Stdout: w})
		status <- n
	}()
	_, err := bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	assert.True(t, children.Close())
	assert.Equal(t, 137, <-status)
}

func TestNothingStartsAfterTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cmd := shell(t, "true")
	_, err := new(Children).Run(ctx, Child{Cmd: cmd})
	assert.ErrorIs(t, err, ErrStopped)
	assert.Nil(t, cmd.Process)
}

func TestOneWriterGetsBothOutputsInOrder(t *testing.T) {
	var out bytes.Buffer
	_, err := new(Children).Run(t.Context(), Child{Cmd: shell(t, "echo 1; echo 2 >&2; echo 3"), Stdout: &out, Stderr: &out})
	require.NoError(t, err)
	assert.Equal(t, "1\n2\n3\n", out.String())
}

func TestANoisyBackgroundDoesNotHoldRunUp(t *testing.T) {
	var children Children
	defer children.Close()
	status, err := children.Run(t.Context(), Child{Cmd: shell(t, "yes &"), Stdout: io.Discard})
	require.NoError(t, err)
	assert.Zero(t, status)
}

func TestWhatAPipeHoldsIsCopiedAfterItsDeadline(t *testing.T) {
	var streams pipes
	var out bytes.Buffer
	w, err := streams.connectOutput(&out)
	require.NoError(t, err)
	defer streams.close()
	_, err = w.Write(make([]byte, 4000))
	require.NoError(t, err)
	require.NoError(t, streams.outputs[0].pipe.SetReadDeadline(time.Unix(1, 0)))
	streams.outputs[0].copy()
	assert.Equal(t, 4000, out.Len())
}

func TestBothListsShowAChild(t *testing.T) {
	testenv.Program(t, "/bin/ps")
	cmd := shell(t, "echo; read _")
	cmd.Env = append(os.Environ(), markPrefix+"A=1")
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	group, err := StartGroup(cmd)
	require.NoError(t, err)
	_, err = stdout.Read(make([]byte, 1))
	require.NoError(t, err)

	id := cmd.Process.Pid
	for _, list := range [][]process{listProcesses(), listWithPS()} {
		i := slices.IndexFunc(list, func(p process) bool { return p.id == id })
		require.NotEqual(t, -1, i)
		assert.Equal(t, []int{os.Getpid(), id, id}, []int{list[i].parent, list[i].group, list[i].session})
		assert.Contains(t, list[i].marks, markPrefix+"A=1")
	}
	assert.True(t, group.Guarded())
	group.Kill()
	assert.EqualError(t, cmd.Wait(), "signal: killed")
}
