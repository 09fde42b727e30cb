//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// guardScript reads what to kill, and kills it when its input ends.
const guardScript = `read target || exit; read _
kill -s TERM -- $target || exit; kill -s CONT -- $target; sleep 1; kill -s KILL -- $target`

// leaveTerminal makes cmd start a session. There it can't open /dev/tty.
func leaveTerminal(cmd *exec.Cmd) {
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	attr.Setsid = true
	attr.Setpgid = false // A session's leader can't change its group.
	attr.Foreground = false
	cmd.SysProcAttr = &attr
}

// startGuarded starts cmd, and a shell that outlives this process to end it.
func startGuarded(cmd *exec.Cmd) (*Group, error) {
	g := &Group{}
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	leaveTerminal(guard)            // No signal for this process's group may reach it.
	leash, err := guard.StdinPipe() // It ends when this process does.
	if err == nil && guard.Start() == nil {
		g.guard = guard
	}
	if err := cmd.Start(); err != nil {
		g.release()
		return nil, err
	}
	g.leader = cmd.Process
	target := cmd.Process.Pid
	if attr := cmd.SysProcAttr; attr != nil && (attr.Setsid || (attr.Setpgid || attr.Foreground) && attr.Pgid == 0) {
		g.own = true
		target = -target
	}
	if g.guard != nil {
		fmt.Fprintln(leash, target)
	}
	return g, nil
}

// signal sends sig to the group, and reports whether anything was left of it.
func (g *Group) signal(sig syscall.Signal) bool {
	if g.own {
		return syscall.Kill(-g.leader.Pid, sig) == nil
	}
	return g.leader.Signal(sig) == nil
}

// terminate asks the group to end. A stopped process must go on to hear that.
func (g *Group) terminate() {
	g.signal(syscall.SIGTERM)
	g.signal(syscall.SIGCONT)
}

func (p process) terminate() {
	_ = syscall.Kill(p.id, syscall.SIGTERM) // It may just have ended.
	_ = syscall.Kill(p.id, syscall.SIGCONT)
}

func (p process) kill() { _ = syscall.Kill(p.id, syscall.SIGKILL) }
