//go:build darwin || freebsd || netbsd || openbsd || dragonfly

package proc

func listProcesses() []process { return listWithPS() }
