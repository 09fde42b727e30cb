//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// moveAside gives std's stream a descriptor that children don't inherit, and
// points std's own descriptor at another. If that fails, std stays as it is.
func moveAside(std *os.File, fd, other int) (moved *os.File, restore func()) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	spare, err := syscall.Dup(fd)
	if err != nil {
		return std, func() {}
	}
	syscall.CloseOnExec(spare)
	_ = dup2(other, fd) // both are open
	return os.NewFile(uintptr(spare), std.Name()), func() { _ = dup2(spare, fd) }
}

func takeStdout() (*os.File, func()) { return moveAside(os.Stdout, syscall.Stdout, syscall.Stderr) }

func takeStdin() *os.File {
	null, err := syscall.Open(os.DevNull, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return os.Stdin
	}
	defer syscall.Close(null)
	stdin, _ := moveAside(os.Stdin, syscall.Stdin, null)
	return stdin
}

// ownGroup makes cmd start a process group, and returns a way to signal all of it.
func ownGroup(cmd *exec.Cmd) func(syscall.Signal) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid
	return func(sig syscall.Signal) error { return syscall.Kill(-cmd.Process.Pid, sig) }
}

func brokenPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
