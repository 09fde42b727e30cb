//go:build !(linux || darwin || freebsd || netbsd || openbsd || dragonfly)

package proc

import (
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
)

// Without sessions and process groups, a Group is the program alone, and has no guard.

func leaveTerminal(*exec.Cmd) {}

func startGuarded(cmd *exec.Cmd) (*Group, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Group{leader: cmd.Process}, nil
}

func (g *Group) signal(sig syscall.Signal) bool { return g.leader.Signal(sig) == nil }

// terminate ends the program. Windows has no SIGTERM, but can kill its descendants too.
func (g *Group) terminate() {
	if runtime.GOOS == "windows" {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(g.leader.Pid)).Run()
	}
	if !g.signal(syscall.SIGTERM) {
		g.signal(syscall.SIGKILL)
	}
}

// No process is listed here, so none is ever signalled.

func listProcesses() []process { return nil }

func (process) terminate() {}

func (process) kill() {}
