package agcobra_test

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	agcobra "github.com/agcli-go/agcli/contrib/cobra"
)

// endHold has start call the command hold with a child and a grandchild. Once both run,
// it calls the function that start returned, and requires that both then end.
func endHold(t *testing.T, start func(args []string) (end func())) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	giveUp := time.Now().Add(time.Minute)
	require.NoError(t, listener.SetDeadline(giveUp))
	end := start([]string{"hold", listener.Addr().String(), listener.Addr().String()})

	var held []net.Conn
	for range 2 {
		conn, err := listener.Accept()
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		require.NoError(t, conn.SetDeadline(giveUp))
		held = append(held, conn)
	}
	end()
	for _, conn := range held {
		_, err := conn.Read(make([]byte, 1))
		assert.ErrorIs(t, err, io.EOF)
	}
}

func TestADeadlineEndsTheChildAndItsChildren(t *testing.T) {
	app := newApp(t, agcobra.Options{})
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	endHold(t, func(args []string) func() {
		exit := make(chan agcli.ExitCode, 1)
		go func() { exit <- app.Run(ctx, args, agcli.IO{Stdout: io.Discard}) }()
		return func() {
			cancel(&agcli.Error{Exit: agcli.ExitTimeout, Err: context.DeadlineExceeded}) // as --timeout does
			assert.Equal(t, agcli.ExitTimeout, <-exit)
		}
	})
}

func TestASignalEndsTheChildAndItsChildren(t *testing.T) {
	t.Setenv(shapeVariable, "tool")
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	for signal, exit := range map[os.Signal]string{syscall.SIGINT: "exit status 130", syscall.SIGTERM: "exit status 143"} {
		endHold(t, func(args []string) func() {
			cmd := exec.CommandContext(t.Context(), self(t), append([]string{"agent"}, args...)...)
			require.NoError(t, cmd.Start())
			return func() {
				require.NoError(t, cmd.Process.Signal(signal))
				assert.EqualError(t, cmd.Wait(), exit)
			}
		})
	}
}
