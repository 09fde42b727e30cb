package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// A Group is a program that was started, with the processes that stay in its
// process group. It is ended if this process goes away before releasing it. That
// covers os.Exit, a panic and SIGKILL, after which no code of ours runs.
type Group struct {
	leader *os.Process
	// own says that the program leads a process group. Otherwise the Group is the program alone.
	own bool

	guard *exec.Cmd // nil on a system without a shell
}

// StartGroup starts cmd in a session of its own, where it can't reach a terminal.
func StartGroup(cmd *exec.Cmd) (*Group, error) {
	leaveTerminal(cmd)
	return startGuarded(cmd)
}

// Guarded reports whether the group ends when this process does.
func (g *Group) Guarded() bool { return g.guard != nil }

// Kill kills what is left of the group, and releases it.
func (g *Group) Kill() {
	g.signal(syscall.SIGKILL)
	g.release()
}

// release lets the group outlive this process. It may be called again.
func (g *Group) release() {
	if g.guard != nil && g.guard.ProcessState == nil {
		_ = g.guard.Process.Kill()
		_ = g.guard.Wait() // This also closes its input.
	}
}
